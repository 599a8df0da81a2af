#!/bin/bash
# One run, written as each kind of machine and each way of recording would, gives its known counts.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"

builds_right app "${clang[@]}" -fPIE -pie -Wl,--build-id
mv out.prof expected.prof

# reshaped SHAPE...: writes `shaped`.
reshaped() {
  echo "shape: $*"
  rm -rf shaped
  reshape_recording app.data shaped "$@"
}

while read -ra shape; do
  reshaped "${shape[@]}"
  convert --binary=app --profile=shaped
  cmp out.prof expected.prof
done <<'SHAPES'
pipe
zstd
zstd2
pipe zstd2
threads
threads zstd
big-endian
big-endian noise
big-endian 32-bit
big-endian pipe zstd
32-bit old
simpleperf
future
future pipe
hw-index
counters
hw-index counters dwarf
group
no-ids
noise
hybrid
late-mappings
late-mappings zstd
fork
pid-reuse
dlclose
huge-pages
SHAPES

reshaped pipe
converts_right --binary=app --profile=- <shaped
converts_right --binary=app --profile=- < <(cat shaped)
converts_right --binary=app --profile=- < <(cat app.data)

reshaped three-events
convert --binary=app --profile=shaped --event=branches
expect_known_counts out.prof 2
converts_right --binary=app --profile=shaped --event=cycles
converts_right --binary=app --profile=shaped
expect_match out.err 'using the event cycles and not branches, page-faults'
expect_refusal 'no samples of an event.*cycles, branches' \
  create_llvm_prof --binary=app --profile=shaped --event=stalls --out=out.prof

reshaped two-copies
convert --binary=app --profile=shaped
expect_known_counts out.prof 2
converts_right --binary=app --profile=shaped --pid=501
expect_refusal 'check --pid' create_llvm_prof --binary=app --profile=shaped --pid=7 --out=out.prof

# Both functions have one sample and are built alike, so only the periods can give 3 to 1.
reshaped frequency
convert --binary=app --profile=shaped
expect_match out.err 'as plain samples'
often=$(sed -n 's/^often:[0-9]*://p' out.prof)
seldom=$(sed -n 's/^seldom:[0-9]*://p' out.prof)
((seldom > 0 && often / 3 == seldom)) || fail "heads of $often and $seldom"

for shape in call-stack calls-only; do
  reshaped "$shape"
  convert --binary=app --profile=shaped
  expect_match out.err 'warning: .*give no ranges; falling back to plain samples'
  expect_match out.prof '^work:'
  expect_refusal 'give no ranges' \
    create_llvm_prof --binary=app --profile=shaped --use_lbr --out=out.prof
done

reshaped killed
converts_right --binary=app --profile=shaped
expect_match out.err 'warning: .*perf was killed'
reshaped
head -c -100 shaped >cut.data
converts_right --binary=app --profile=cut.data
expect_match out.err 'warning: .*cut off'
head -c $(($(stat -c %s shaped) / 2)) shaped >half.data
convert --binary=app --profile=half.data
expect_match out.err 'warning: .*cut off'
expect_match out.prof ' often:1[0-9][0-9] seldom:[3-6][0-9]$'

for trace in 'intel-pt:Intel PT' coresight:CoreSight; do
  reshaped "${trace%:*}"
  expect_refusal "undecoded ${trace#*:} data.*perf inject --itrace" \
    create_llvm_prof --binary=app --profile=shaped --out=out.prof
done
reshaped spe
expect_refusal 'SPE trace holds no records, only .*64 unknown packets' \
  create_llvm_prof --binary=app --profile=shaped --out=out.prof

mkdir several
cp app.data several/one.data
reshape_recording app.data several/two zstd threads
echo notes >several/README
convert --binary=app --profile=several
expect_known_counts out.prof 2
expect_match out.err 'skipped .*README'
convert --binary=app --profile=app.data,several/two --profile=cut.data
expect_known_counts out.prof 3

# Enough records for several blocks, so that workers really share the file.
reshaped 2000
for jobs in 1 2 7; do
  convert --binary=app --profile=shaped --jobs=$jobs
  mv out.prof jobs$jobs.prof
done
cmp jobs1.prof jobs2.prof
cmp jobs1.prof jobs7.prof
reshaped 2000 zstd
convert --binary=app --profile=shaped --jobs=3
cmp out.prof jobs1.prof

need jq
profile_show --json shaped >report.json
expect_equal "$(jq .samples report.json)" 40000 samples
expect_equal "$(jq -r '.files[0].path' report.json)" "$PWD/app" 'the most sampled file'
reshaped frequency
profile_show shaped >report.txt
expect_match report.txt 'Branch entries: 0'
expect_match report.txt 'weak profile'
