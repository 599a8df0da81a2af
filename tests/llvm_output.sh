#!/bin/bash
# The counts reach clang in each format, and agree with llvm-profgen's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need llvm-profdata-19 llvm-profgen-19 perf

builds_right app "${clang[@]}"
while read -ra flags; do
  echo "format: ${flags[*]}"
  convert --binary=app --profile=app.data "${flags[@]}"
  "${clang[@]}" -fprofile-sample-use=out.prof -Rpass-analysis=sample-profile -c "$known" 2>remarks
  expect_match remarks 'Applied 320 samples from profile \(offset: 7\)'
  expect_match remarks 'Applied 400 samples from profile \(offset: 2\)'
  expect_match remarks 'Applied 80 samples from profile \(offset: 1\)'
done <<'FLAGS'
--format=text
--format=binary
--format=extbinary
--format=extbinary --use_md5
--format=extbinary --compress --prof_sym_list
FLAGS
llvm-profdata-19 show --sample --show-prof-sym-list out.prof >shown
expect_match shown '^_start$'

echo 'void idle(void) {}' >idle.c
builds_right with_idle "${clang[@]}" idle.c
expect_no_match out.prof '^idle'
convert --binary=with_idle --profile=with_idle.data --fill_zero_for_all_funcs --update_total_samples
expect_match out.prof '^idle:0:0$'
expect_match out.prof '^often:300:300$'

# agrees_with_profgen NAME: for the ranges and branches of NAME.data.
agrees_with_profgen() {
  reshape_recording "$1.data" short.data
  convert --binary="$1" --profile=short.data
  perf script -i short.data -F ip,brstack --show-mmap-events >stacks
  llvm-profgen-19 --binary="$1" --perfscript=stacks --format=text --output=theirs 2>/dev/null
  # The entries that join our short stacks look like calls from outside to llvm-profgen.
  sed -E 's/^([^ ]+:[0-9]+):[0-9]+$/\1/' out.prof >ours
  sed -Ei 's/^([^ ]+:[0-9]+):[0-9]+$/\1/' theirs
  diff ours theirs
}
agrees_with_profgen app

cat >vector.c <<'C'
int numbers[1024];
__attribute__((noinline)) void add(int count) {
  for (int i = 0; i < count; ++i)
    numbers[i] += i;
}
int main(void) { add(1024); }
C
clang-19 -O2 -g -fdebug-info-for-profiling vector.c -o vector
record vector
agrees_with_profgen vector
# The duplication factor turns trips of the vector loop back into 1024 rounds.
expect_match out.prof '^ 2: 1024$'

"${clang[@]}" -mllvm -enable-fs-discriminator -mllvm -improved-fs-discriminator -funroll-loops \
  "$known" "$known_main" vector.c -Dmain='__attribute__((weak)) main' -o flow
record flow
agrees_with_profgen flow
convert --binary=flow --profile=flow.data --format=extbinary
llvm-profdata-19 show --sample --show-sec-info-only out.prof >shown
expect_match shown 'fs-discriminator'
convert --binary=flow --profile=flow.data --format=extbinary --use_fs_discriminator=false
llvm-profdata-19 show --sample --show-sec-info-only out.prof >shown
expect_no_match shown 'fs-discriminator'
profile_merger --out=marked --use_fs_discriminator out.prof
llvm-profdata-19 show --sample --show-sec-info-only marked >shown
expect_match shown 'fs-discriminator'
