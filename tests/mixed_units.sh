#!/bin/bash
# In a binary of several compilers' objects, each function gets the profile that it gets in a binary
# of its own compiler alone. COMPILERS names other GCC releases to mix in.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-12}"
need "${compilers[@]}" clang-19 record_branches

cat >unit.c <<'END'
#define TWICE(code) code code
void NAME(volatile int *place, int *restrict sums, int rounds) {
  TWICE(TWICE(TWICE(TWICE(if (*place > 0) *place = rounds; else *place = 1;))))
  for (int i = 0; i < rounds; ++i)
    sums[i] += i;
}
END
cat >main.c <<'END'
void first(int *, int *, int), second(int *, int *, int);
int place, sums[256];
int main(void) {
  for (int i = 0; i < 100; ++i) first(&place, sums, 64), second(&place, sums, 256);
}
END
clang-19 -O1 -c main.c

# build KIND COMMAND...: the objects KIND-first.o and KIND-second.o.
build() {
  local name
  for name in first second; do "${@:2}" -O3 -g -x c -DNAME=$name -c unit.c -o "$1-$name.o"; done
}

# profile_of TOOL FIRST SECOND: the lines of `first`, in a binary of two kinds of object.
profile_of() {
  local app=$2+$3
  if [[ ! -e $app ]]; then
    clang-19 main.o "$2-first.o" "$3-second.o" -o "$app"
    record_branches --every_branch --out="$app.data" -- "./$app" 2>record.err
  fi
  if [[ $1 == llvm ]]; then
    create_llvm_prof --binary="$app" --profile="$app.data" --out=- 2>convert.err
  else
    create_gcov --binary="$app" --profile="$app.data" --gcc_version=16 --out=- 2>convert.err |
      dump_gcov - 2>dump.err
  fi | awk '/^[^ ]/ { inside = /^first/; next } inside'
}

expect_unmoved() {
  local tool
  for tool in llvm gcov; do
    profile_of $tool "$1" "$1" >alone
    profile_of $tool "$1" "$2" >mixed
    diff alone mixed || fail "the $tool profile of $1's code changes beside $2's"
    # The sixteen tests of line 1 ran 100 times each.
    expect_match alone '^ +1\.[0-9]+: 100$'
    awk '$1 ~ /^1[.:]/ && $2 > 100 { exit 1 }' alone || fail "$1's line 1 counts over 100 for $tool"
  done
}

build clang clang-19 -fdebug-info-for-profiling
build sensitive clang-19 -fdebug-info-for-profiling -mllvm -enable-fs-discriminator
expect_unmoved clang sensitive
expect_unmoved sensitive clang
previous=clang
for compiler in "${compilers[@]}"; do
  kind=gcc$("$compiler" -dumpversion)
  build "$kind" "$compiler"
  expect_unmoved "$kind" "$previous"
  expect_unmoved "$previous" "$kind"
  previous=$kind
done
