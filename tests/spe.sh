#!/bin/bash
# Arm SPE, on recordings from the emulator in spe/.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need qemu-aarch64 clang-19 ld.lld-19 gcc perf jq
# The build's own directory perf/ would hide the program.
perf() { PATH=${PATH#*:} command perf "$@"; }

gcc -O1 -Wall -Werror -shared -fPIC "$source_dir/tests/spe/emulator.c" -o emulator.so
build() {
  clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -static -nostdlib -O1 -g -fno-unroll-loops \
    "${@:2}" "$source_dir/tests/spe/loops.c" -o "$1"
}
# emulate PROGRAM OPTIONS: writes spe.data.
emulate() { qemu-aarch64 -plugin "./emulator.so,binary=$PWD/$1,out=spe.data,$2" "./$1"; }
convert() { create_llvm_prof --out=out.prof "$@" 2>err || fail "$*: $(cat err)"; }
# With a period of 1 the counts are exact, and a sample counts 16.
converts_exactly() {
  convert --binary=app --profile=spe.data "$@"
  expect_match out.prof '^work:[0-9]+:6400$'
  expect_match out.prof '^ 1: 6400 often:4800 seldom:1600$'
  expect_match out.prof '^ 3: 1280$'
  expect_match out.prof '^ 6: 19200$'
}
build app

echo "perf reads the emulator's file as the tools do"
emulate app period=1,previous=1,context=1,exact=exact.txt
perf script -D -i spe.data >dump 2>/dev/null
profile_show --json spe.data >shown
expect_equal "$(jq -c '[.spe | .records, .branches, .previous_targets, .cut_records]' shown)" \
  "[$(grep -c ' PC 0x' dump),$(grep -c ' EV RETIRED' dump),$(grep -c ' EV RETIRED' dump),0]" "records"
expect_equal "$(grep -c " TGT 0x$(nm app | awk '$3 == "seldom" { sub(/^0+/, "", $1); print $1 }') " dump)" \
  100 "calls of seldom in perf's dump"
expect_no_match dump 'Bad packet'
expect_equal "$(jq -r '[.verdict, .files[0].path] | join(" ")' shown)" "good $PWD/app" "the verdict"

emulate app period=1,chunk=4096
expect_equal "$(perf script --itrace=i1i -i spe.data 2>/dev/null | wc -l)" \
  "$(profile_show --json spe.data | jq .spe.records)" "the samples that perf decodes"

echo "every converter"
converts_exactly --profiler=perf_spe
create_gcov --gcc_version=12 --binary=app --profile=spe.data --gcov=spe.afdo
dump_gcov spe.afdo >dump
expect_match dump '^ +6(\.[0-9]+)?: 19200$'
create_fdata --binary=app --profile=spe.data --out=spe.fdata
create_fdata app -p spe.data -o - --spe | cmp - spe.fdata
create_fdata --binary=app --profile=exact.txt --out=exact.fdata
diff <(awk '$2 == "work" { print $2, $3, $5, $6, $8 / 16 }' spe.fdata) \
  <(awk '$2 == "work" { print $2, $3, $5, $6, $8 }' exact.fdata) || fail "BOLT's edges differ"
sample_merger --binary=app --profile=spe.data --output_file=merged.txt
cp out.prof direct.prof
convert --binary=app --profile=merged.txt
cmp direct.prof out.prof

echo "kinds of recording"
for options in previous=0 filter=0,previous=1 timestamps=0 switches=0 chunk=1000 \
  decoded=1 decoded=1,previous=1,filter=0; do
  emulate app period=1,$options
  converts_exactly
  expect_match err 'as SPE records'
  expect_no_match err 'warning|cut'
done
emulate app period=1,decoded=1,previous=1
perf script -i spe.data --show-mmap-events -F pid,brstack >script.txt 2>/dev/null
mv script.txt spe.data
converts_exactly

echo "another program at the same addresses"
for options in switches=1 switches=0,context=1 switches=0,context=1,timestamps=0 \
  per_thread=1,timestamps=0; do
  emulate app period=1,rival=1,chunk=4096,$options
  converts_exactly --pid=4000 --jobs=2
done
emulate app period=1,rival=1,switches=0
expect_refusal 'several programs ran at their address.*--switch-events' \
  create_llvm_prof --binary=app --profile=spe.data --out=out.prof

echo "damage and mistakes"
emulate app period=1
head -c 100001 spe.data >cut.data
convert --binary=app --profile=cut.data
expect_match err '1 cut record'
build other -O2 -funroll-loops -fno-omit-frame-pointer -fstack-clash-protection -ftrapv
expect_refusal 'not the build that was recorded' \
  create_llvm_prof --binary=other --profiled_binary_name=app --profile=spe.data --out=out.prof

echo "one sample in a hundred"
build long -DROUNDS=100000
emulate long period=101,exact=exact.txt
create_llvm_prof --binary=long --profile=exact.txt --out=exact.prof
convert --binary=long --profile=spe.data
profile_diff --json exact.prof out.prof | jq -e '.location_overlap > 0.97'
