#!/bin/bash
# Text profiles as people and other tools write them are read as LLVM 22 reads them, and damaged
# sizes are not believed.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need objcopy llvm-profdata-22 llvm-profgen-22

while IFS= read -r form; do
  printf '%b' "$form" >in
  profile_merger --out=ours in 2>log || fail "$form: $(cat log)"
  llvm-profdata-22 merge --sample --text in -o theirs
  cmp ours theirs || fail "$form is read as $(cat ours)"
  if [[ $form == *[0-9] ]]; then expect_match log 'no newline'; else expect_no_match log warning; fi
done <<'END'
f:90:1\n   2: g:50\n      1: 50\n 3: 40\n
f:90:1\n  1: 3\n  2: g:50\n    1: 5\n  3: 4\n
f:9:1\n 1: g:5\n  1: 2\n     !CFGChecksum:3\n !CFGChecksum:4\n !Attributes:1\n
f:9:1\n 1: 5\n !CFGChecksum: 0\n
f:90:1\n 1: 5 g:3
[f @ g: @ h:-2 @ i:70000.1 @ j:4]:9:1\n 1: 5\n
[f:1 @ g]:9:1\n 1: 5\nh:1:1\n 1: 1\n
END

# Files that each have a byte order mark, joined.
for text in 'f:5:1\n 1: 5\n' '1 f 1 1 g 0 0 5\n' ':ir\nf\n7\n1\n5\n'; do
  printf '%b' "$text" >one
  printf '\xef\xbb\xbf%b' "$text" "$text" >joined
  profile_merger --out=- one:2 | cmp - <(profile_merger --out=- joined)
done
printf 'f\n7\n1\n5' >open
profile_merger --out=ours open 2>log
expect_match log 'no newline'
llvm-profdata-22 merge --text open -o - | cmp - ours

# shellcheck disable=SC2016
for text in 'f\n7\n999999999999\n5\n' 'f\n7\n1\n5\n$4000000000\n1\n' 'f\n7\n1\n5\n1\n0\n4000000000\n'; do
  printf '%b' "$text" >sized
  expect_refusal 'sized: a list of [0-9]+ has only' profile_merger --out=no sized
done
# raw BITMAP_SIZE NAMES: one function with one counter. NAMES is 16 bytes.
raw() {
  local word
  printf '\x81rforpl\xff'
  for word in 10 0 1 0 1 0 0 0 16 0 0 0 0 0 2 0 7 0 0 0 0 1; do
    printf '%b\0\0\0\0\0\0\0' "\\x$(printf %x $word)"
  done
  printf '%b' '\0\0\0\0' "$1" '\5\0\0\0\0\0\0\0' "$2"
}
raw '\xff\xff\xff\x7f' '\x0e\0fourteen_chars' >bitmap.profraw
expect_refusal 'bitmap.profraw: a function has more counters' profile_merger --out=no bitmap.profraw
raw '\0\0\0\0' '\xff\xff\xff\xff\xff\x1f\x09nine_more' >names.profraw
expect_refusal 'names.profraw: the size of the names' profile_merger --out=no names.profraw

printf '1 work/2 4 1 work/2 8 0 30\n1 main 4 1 main 8 0 10\n' >original.fdata
sed '1i boltedcollection' original.fdata | sed 's|work/2|work/src/b.c/1|g' >optimised.fdata
expect_equal "$(profile_diff --locations original.fdata optimised.fdata)" 1.0000 "the overlap"

# The unsymbolized form.
"${clang[@]}" -fno-omit-frame-pointer -fPIE -pie "$known" "$known_main" -o app
record app
base=--use_first_loadable_segment_as_base
create_llvm_prof --binary=app --profile=app.data --skip_symbolization $base --out=flat.raw
llvm-profgen-22 --binary=app --unsymbolized-profile=flat.raw "${base//_/-}" --format=text --output=theirs
expect_known_counts theirs
converts_right --binary=app --unsymbolized_profile=flat.raw $base
create_llvm_prof --binary=app --profile=app.data --skip_symbolization --use_offset=0 --out=zero.raw
converts_right --binary=app --unsymbolized_profile=zero.raw $base
head -c -1 flat.raw >open.raw
converts_right --binary=app --unsymbolized_profile=open.raw $base
expect_match out.err 'open.raw: the last line has no newline'
sed '1i [work]' flat.raw >context.raw
expect_refusal 'flat.raw: has no calling contexts' \
  create_llvm_prof --binary=app --up=context.raw --up=flat.raw $base --out=no
cat flat.raw context.raw >joined.raw
expect_refusal 'contexts follow' create_llvm_prof --binary=app --up=joined.raw $base --out=no

# rustc's line tables are LLVM's, with no linkage names. This stand-in has its producer and symbols.
symbol=_RNvCs1_3app4work
clang-19 -O2 -gline-tables-only -fno-unroll-loops -S "$known" -o known.s
sed -Ei 's/"[^"]*clang version[^"]*"/"clang LLVM (rustc version 1.96.0)"/' known.s
clang-19 known.s "$known_main" -o rust
objcopy --redefine-sym work=$symbol rust
record rust
convert --binary=rust --profile=rust.data
expect_match out.err 'rustc built .* -Cdebuginfo=1'
expect_match out.prof "^$symbol:[0-9]+:1$"
