#!/bin/bash
# profile_merger on clang's counters, against the llvm-profdata of the LLVM that it is linked with.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
profdata=$LLVM_BINDIR/llvm-profdata
need "$profdata" clang-19
sources=("$source_dir"/tests/programs/known_counts{,_main}.c)

# run NAME FLAG...
run() {
  clang-19 -O1 "${@:2}" "${sources[@]}" -o "$1"
  LLVM_PROFILE_FILE=$1.raw "./$1"
}
run short -fprofile-generate
run long -fprofile-generate -DROUNDS=4000
run frontend -fprofile-instr-generate
cat short.raw long.raw >both.raw
"$profdata" merge long.raw -o long.indexed
"$profdata" merge --text short.raw -o short.text

# same_as_llvm WEIGHT,FILE...
same_as_llvm() {
  local format
  for format in binary text; do
    "$profdata" merge --$format --num-threads=1 "${@/#/--weighted-input=}" -o theirs
    profile_merger --format=$format --out=ours "${@/#/--weighted_input=}"
    cmp ours theirs
  done
}
same_as_llvm 1,short.raw
same_as_llvm 3,short.raw 5,long.raw
same_as_llvm 2,both.raw 1,long.indexed 7,short.text
same_as_llvm 2,frontend.raw
same_as_llvm 18446744073709551615,short.raw 1,long.raw

profile_merger --out=merged short.raw:2 long.raw
"$profdata" show --function=often --counts merged >shown
expect_match shown 'Block counts: \[3600\]'
profile_merger --out=- --normalize --format=text short.raw long.raw >normal
often=$(grep -A6 -x often normal | tail -n 1)
((often > 5900 && often <= 6000)) || fail "normalized, often() has $often calls, not about 6000"
profile_merger --out=for-clang --format=binary short.text
if [[ $("$profdata" --version) == *' 19.'* ]]; then
  clang-19 -O1 -Werror -fprofile-use=for-clang -S -emit-llvm -o used.ll "${sources[0]}"
  expect_match used.ll 'function_entry_count", i64 300'
fi
profile_show --function=^often merged >shown
expect_match shown '^  0: 3600$'

echo "one name with two hashes; one hash with two numbers of counters"
printf ':ir\nf\n10\n2\n5\n6\n\n' >a
printf ':ir\nf\n11\n1\n7\n\n' >b
printf ':ir\nf\n10\n1\n9\n\n' >c
same_as_llvm 1,a 2,b
"$profdata" merge --text a -o expected
for order in 'a c' 'c a'; do
  # shellcheck disable=SC2086
  profile_merger --out=ours $order 2>err
  expect_match err 'f: counter mismatch'
  expect_match err 'different builds'
  cmp ours expected
done

echo "functions that never ran, and the names of vtables"
printf ':ir\nidle\n10\n1\n0\n\n' >idle
"$profdata" merge --text --sparse a idle -o expected
profile_merger --out=- --sparse a idle | cmp - expected
expect_no_match expected idle
echo 'struct A { virtual void f() {} }; int main() { A a, *volatile p = &a; p->f(); }' >virtual.cc
sources=(virtual.cc)
run virtual -fprofile-generate -mllvm -enable-vtable-value-profiling -lstdc++
"$profdata" merge virtual.raw -o without
"$profdata" merge virtual.raw --keep-vtable-symbols -o with
! cmp -s with without || fail 'the program has no vtable'
profile_merger --out=- virtual.raw | cmp - without
profile_merger --out=- --keep_vtable_symbols virtual.raw | cmp - with

echo "refusals"
expect_refusal 'short.raw is .*IR counters, but frontend.raw is .*front-end' \
  profile_merger --out=ours short.raw frontend.raw
printf 'f:1:1\n 1: 1\n' >samples
expect_refusal 'samples is an LLVM sample .* short.raw is an LLVM instrumented' \
  profile_merger --out=ours samples short.raw
expect_refusal 'format=gcov does not apply' profile_merger --out=ours --format=gcov short.raw
for whole in short.raw long.indexed; do
  size=$(stat -c %s $whole)
  for ((keep = 9; keep < size - 8; keep += 37)); do
    head -c $keep $whole >part
    expect_refusal 'part: ' profile_merger --out=ours part
  done
done

# The file ends with work()'s two call targets. Before them stands its number of call sites.
cp short.raw damaged
printf '\177' | dd of=damaged bs=1 conv=notrunc status=none seek=$(($(stat -c %s damaged) - 41))
# LLVM recovers by a jump out of its signal handler, which TSan takes to be running still.
TSAN_OPTIONS=report_signal_unsafe=0 expect_refusal 'damaged: .*damaged' profile_merger --out=ours damaged
