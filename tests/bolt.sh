#!/bin/bash
# create_fdata against a program's known counts, perf2bolt and llvm-bolt.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/trace.sh
source "$source_dir/tests/trace.sh"
need gcc clang-19 perf llvm-bolt qemu-x86_64
[[ $(uname -m) == x86_64 ]] || skip "the program is built for x86-64"

sources=("$source_dir"/tests/programs/bolt_{main,other}.c)

record() {
  trace "$1"
  write_recording "$1.data" <<<"trace $PWD/$1 $1.log"
}

# optimise BINARY OUT FLAG...: llvm-bolt must take the whole profile and keep the behaviour.
optimise() {
  llvm-bolt "$1" -o "$2" --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions \
    --split-all-cold "${@:3}" >bolt.log 2>&1
  expect_match bolt.log ' [1-9][0-9]+ out of .* have non-empty execution profile'
  expect_no_match bolt.log 'invalid|stale'
  expect_equal "$("./$2")" "$(cat "$1.out")" "the output of $2"
}

check_build() {
  local name=$1
  "${@:2}" -O2 -Wl,-q "${sources[@]}" -o "$name"
  record "$name"
  create_fdata --binary="$name" --profile="$name.data" --out="$name.fdata" 2>err
  # A PLT stub's jump is none, and the program's own tables are of known forms.
  expect_no_match err 'jump table|cannot be decoded'
  expect_equal "$(edge_count "$name.fdata" main twin/1)" 600 "$name: calls of the first twin"
  expect_equal "$(edge_count "$name.fdata" other_file twin/2)" 300 "$name: calls of the second twin"
  expect_equal "$(edge_count "$name.fdata" main often)" 400 "$name: indirect calls of often"
  expect_equal "$(edge_count "$name.fdata" main seldom)" 200 "$name: indirect calls of seldom"
  expect_equal "$(edge_count "$name.fdata" joins srand48@PLT)" 480 "$name: calls through the PLT"
  expect_equal "$(edge_count "$name.fdata" '[unknown]' main)" 1 "$name: calls from the C library"
  perf2bolt "$name" -p "$name.data" -o "$name.theirs"
  expect_same_lines "$name.fdata" "$name.theirs"
}

check_build gcc-pie gcc -fPIE -pie
check_build gcc-fixed gcc -fno-pie -no-pie -fcf-protection -Wl,-z,ibtplt -DWITH_IFUNC
check_build clang-pie clang-19 -fPIE -pie -fuse-ld=lld
expect_equal "$(edge_count gcc-pie.fdata has_cold_part has_cold_part.cold/1)" 6 "jumps to the cold part"

# A static program has the C library in it, with its aliases, assembly and unnamed stubs. Where
# perf2bolt gives up on a function we have more edges, and QEMU shows `rep` as a jump to itself.
gcc -O2 -static "${sources[@]}" -o static
record static
create_fdata static -p static.data -o static.fdata
perf2bolt static -p static.data -o static.theirs
expect_match static.theirs '^1 __libc_start_main'
missing=$(awk '$2 != $5 || $3 "" != $6 ""' static.theirs | grep -vxFf static.fdata || true)
expect_equal "$missing" "" "perf2bolt's edges that differ in the static program"

# perf2bolt's command line, any number of threads, and text samples.
create_fdata gcc-pie -p gcc-pie.data -o - --jobs=5 | cmp - gcc-pie.fdata
sample_merger --binary=gcc-pie --profile=gcc-pie.data --output_file=samples.txt
create_fdata gcc-pie -p samples.txt -o from-text.fdata
expect_equal "$(edge_count from-text.fdata main often)" 400 "calls in text samples"

# The pre-aggregated form means the same to BOLT.
create_fdata clang-pie -p clang-pie.data -o clang-pie.preagg --format=preagg
perf2bolt clang-pie --pa -p clang-pie.preagg -o from-preagg.fdata
expect_same_lines from-preagg.fdata clang-pie.theirs

# Plain samples.
create_fdata gcc-pie -p gcc-pie.data -o plain.fdata -nl
perf2bolt gcc-pie -p gcc-pie.data -o plain.theirs --ba
expect_match plain.fdata '^no_lbr [a-z]'
expect_same_lines <(tail -n +2 plain.fdata) <(tail -n +2 plain.theirs)
create_fdata gcc-pie -p gcc-pie.data -o plain.preagg --use_lbr=false --format=preagg
perf2bolt gcc-pie --pa --ba -p plain.preagg -o from-preagg.fdata
expect_same_lines from-preagg.fdata plain.fdata

# A second round, recorded from the optimised binary, describes the original.
for name in gcc-pie clang-pie; do
  optimise "$name" round1 --data="$name.fdata" --enable-bat
  record round1
  create_fdata round1 -p round1.data -o round1.fdata
  expect_equal "$(head -n 1 round1.fdata)" boltedcollection "the header"
  expect_equal "$(edge_count round1.fdata main twin/bolt_main.c/1)" 600 "$name: translated calls"
  expect_equal "$(edge_count round1.fdata other_file twin/bolt_other.c/1)" 300 "$name: translated calls"
  perf2bolt round1 -p round1.data -o round1.theirs
  expect_same_lines round1.fdata round1.theirs
  optimise "$name" round2 --data=round1.fdata
done
create_fdata round1 -p round1.data -o plain.fdata -nl
expect_equal "$(head -n 2 plain.fdata | cut -d' ' -f1 | xargs)" "no_lbr boltedcollection" "headers"
llvm-bolt clang-pie -o plain --data=plain.fdata >bolt.log 2>&1
expect_match bolt.log ' [1-9][0-9]* out of .* have non-empty execution profile'

# Refusals leave the earlier output alone.
echo earlier >kept.fdata
expect_refusal 'no address translation table.*--enable-bat' \
  create_fdata round2 -p round1.data -o kept.fdata
head -c 100 /dev/zero >zeros
objcopy --update-section .note.bolt_bat=zeros round1 damaged 2>/dev/null
expect_refusal 'damaged: cannot read its address translation table' \
  create_fdata damaged -p round1.data -o kept.fdata
strip gcc-pie -o stripped
expect_refusal 'stripped: is stripped.*--debug_binary' \
  create_fdata stripped -p gcc-pie.data -o kept.fdata
expect_refusal 'for one binary' create_fdata gcc-pie clang-pie -p gcc-pie.data -o kept.fdata
expect_refusal 'fdata, yaml or preagg' create_fdata gcc-pie -p gcc-pie.data -o kept.fdata --format=json
expect_refusal 'add --out' create_fdata gcc-pie -p gcc-pie.data
expect_equal "$(cat kept.fdata)" earlier "the earlier output"

objcopy --only-keep-debug gcc-pie symbols
create_fdata stripped --debug_binary=symbols -p gcc-pie.data -o - | cmp - gcc-pie.fdata
