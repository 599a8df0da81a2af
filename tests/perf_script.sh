#!/bin/bash
# The text of perf script, in any choice of columns, gives the same profile as its perf.data.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/contexts_lib.sh
. "$source_dir/tests/contexts_lib.sh"
need perf llvm-profgen-19

# same_as PROFILE FLAG...
same_as() {
  convert "${@:2}"
  diff out.prof "$1"
}

echo "branches alone"
builds_right app "${clang[@]}" -fPIE -pie
reshape_recording app.data short.data
convert --binary=app --profile=short.data
mv out.prof flat.prof
for columns in brstack ip,brstack pid,ip,brstack comm,pid,tid,ip,sym,dso,brstack +brstack; do
  echo "columns: $columns"
  perf script -i short.data -F $columns --show-mmap-events --show-task-events --header >app.txt
  same_as flat.prof --binary=app --profile=app.txt
  expect_no_match out.err 'unknown form|malformed|link-time'
done
same_as flat.prof --binary=app --profile=- <app.txt
{ printf '\xef\xbb\xbf' && sed 's/$/\r\n/' app.txt; } >typed.txt
same_as flat.prof --binary=app --profile=typed.txt
for tool in create_fdata 'create_gcov --gcc_version=12'; do
  $tool --binary=app --profile=short.data --out=from_data
  $tool --binary=app --profile=app.txt --out=from_text
  cmp from_data from_text
done

echo "repeat counts"
perf script -i short.data -F ip,brstack --show-mmap-events >app.txt
sed '/PERF_RECORD/!i 3' app.txt >thrice.txt
convert --binary=app --profile=thrice.txt
expect_known_counts out.prof 3

echo "two processes at different addresses, with no pid column"
record app
reshape_recording app.data again.data
perf script -i again.data -F ip,brstack --show-mmap-events |
  sed -E 's|(MMAP2? +)[0-9]+/[0-9]+|\177/77|' >again.txt
cat <(grep -h PERF_RECORD app.txt again.txt) <(grep -hv PERF_RECORD app.txt again.txt) >both.txt
convert --binary=app --profile=both.txt
expect_known_counts out.prof 2
converts_right --binary=app --profile=both.txt --pid=77
grep -v PERF_RECORD app.txt >unmapped.txt
expect_refusal 'no mappings.*--show-mmap-events' \
  create_llvm_prof --binary=app --profile=unmapped.txt --out=x

echo "a kernel that was moved at boot"
"${clang[@]}" -fno-pic -mcmodel=kernel -static -nostdlib -Wl,-e,main \
  -Wl,-Ttext=0xffffffff81000000,--defsym=_text=0xffffffff81000000 "$known" "$known_main" -o vmlinux
read -r from to < <(create_llvm_prof --binary=vmlinux --show_disassembly --disassemble_functions=often |
  awk '$1 ~ /^[0-9a-f]+:$/ { sub(/ffffffff81/, "0xffffffffa5"); sub(/:/, "")
    if (!first) first = $1; if ($2 ~ /^ret/) { print first, $1; exit } }')
cat >kernel.txt <<END
PERF_RECORD_MMAP -1/0: [0xffffffffa5000000(0x100000) @ 0xffffffffa5000000]: x [kernel.kallsyms]_text
7
 ${to#0x} $to/0xffffffffc0000005/P/-/-/0 0xffffffffc0000000/$from/P/-/-/0
END
convert --binary=vmlinux --profile=kernel.txt --kernel
expect_match out.prof '^often:[1-9][0-9]*:7$'

echo "no mapping lines, and the unsymbolized form"
builds_right fixed "${clang[@]}" -no-pie
reshape_recording fixed.data short.data
perf script -i short.data -F ip,brstack >fixed.txt
converts_right --binary=fixed --profile=fixed.txt
expect_match out.err 'link-time addresses'
for base in --use-offset=1 --use-offset=0 --use-first-loadable-segment-as-base; do
  llvm-profgen-19 --binary=fixed --perfscript=fixed.txt --skip-symbolization $base \
    --output=theirs.raw 2>/dev/null
  converts_right --binary=fixed --unsymbolized-profile=theirs.raw $base
  create_llvm_prof --binary=fixed --perfscript=fixed.txt --skip-symbolization $base --output=ours.raw
  llvm-profgen-19 --binary=fixed --unsymbolized-profile=ours.raw $base --format=text \
    --output=theirs.prof 2>/dev/null
  expect_known_counts theirs.prof
done

echo "call chains"
build_and_record chained -fpseudo-probe-for-profiling -no-pie
chained=(--binary=chained "${every_context[@]}")
convert "${chained[@]}" --profile=chained.data
mv out.prof contexts.prof
expect_match contexts.prof '@ tail:[0-9]+ @ leaf\]:70:70'
for columns in ip,dso,brstack +brstack; do
  perf script -i chained.data -F $columns --show-mmap-events >chained.txt
  same_as contexts.prof "${chained[@]}" --profile=chained.txt
done
script_with_addresses chained >addresses.txt
same_as contexts.prof "${chained[@]}" --profile=addresses.txt
expand addresses.txt | sed 's/$/\r\n/' >typed.txt
same_as contexts.prof "${chained[@]}" --profile=typed.txt

echo "frames that are offsets into unnamed files"
perf script -i chained.data -F ip,dso,brstack --show-mmap-events |
  sed -E '/PERF_RECORD/!s/ ?\([^)]*\)//g' >offsets.txt
if grep -q $'^\t *40[0-9a-f]\\{4\\}$' offsets.txt; then
  same_as contexts.prof "${chained[@]}" --profile=offsets.txt # This perf prints addresses.
else
  expect_refusal 'file offsets.*add dso' create_llvm_prof "${chained[@]}" --profile=offsets.txt --out=x
fi
convert --binary=chained --profile=chained.data --ignore_stack_samples
mv out.prof flat.prof
same_as flat.prof --binary=chained --profile=offsets.txt --ignore_stack_samples
