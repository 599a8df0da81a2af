# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after lib.sh by the tests that use programs/known_counts.c.

need gcc clang-19 record_branches
known=$source_dir/tests/programs/known_counts.c
known_main=$source_dir/tests/programs/known_counts_main.c
gcc=(gcc -O2 -g)
clang=(clang-19 -O2 -g -fdebug-info-for-profiling -fno-unroll-loops)

# record PROGRAM: writes PROGRAM.data, with every branch of one run.
record() {
  record_branches --every_branch --out="$1.data" -- "./$1" 2>record.err || fail "$(cat record.err)"
}

# convert FLAG...: writes out.prof, and its messages to out.err.
convert() {
  rm -f out.prof
  create_llvm_prof --out=out.prof "$@" 2>out.err || fail "create_llvm_prof $*: $(cat out.err)"
}

# function_of PROFILE NAME: that function's part of a text profile, on one line.
function_of() {
  awk -v name="$2" '/^[^ ]/ { inside = $0 ~ "^" name "[: ]" } inside { printf "%s|", $0 }' "$1"
}

# expect_known_counts PROFILE [RUNS]: the line ratio, the call-target ratio and the inline chain.
expect_known_counts() {
  local runs=${2:-1} any='(\.[0-9]+)?' inside='(  [^|]*\|)*'
  function_of "$1" work >work.line
  expect_match work.line "\| +2$any: $((400 * runs)) +often:$((300 * runs)) +seldom:$((100 * runs))\|"
  expect_match work.line "\| +7$any: $((320 * runs))\|"
  expect_match work.line \
    "\| +4$any: outer[: ][^|]*\|$inside +2$any: inner[: ][^|]*\|$inside +1$any: $((80 * runs))\|"
}

# converts_right FLAG...
converts_right() {
  echo "converting: $*"
  convert "$@"
  expect_known_counts out.prof
}

# builds_right NAME COMPILER FLAG...: builds, records and converts the program.
builds_right() {
  local name=$1
  shift
  "$@" "$known" "$known_main" -o "$name"
  record "$name"
  converts_right --binary="$name" --profile="$name.data"
}
