# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after lib.sh by the tests of profile_rebase and of the gate.

need gcc g++ clang-19 clang++-19 record_branches jq

# Lines that end in //OLD or //NEW are only in that version. Mix runs 4000 times.
cat >both.cc <<'END'
volatile unsigned sink;
#define APART __attribute__((noinline))
namespace geometry {
struct Box {
  explicit Box(unsigned side) : side(side) {
    sink = side * 11;
  }
  APART unsigned Area() const {
    if (side % 7 == 0)
      sink = side + 17;
    return side * side;
  }
  unsigned side;
};
}
APART unsigned Scramble(unsigned x) { //OLD
APART unsigned Scramble(unsigned long x) { //NEW
  for (unsigned i = 0; i < (x & 3); ++i)
    sink = sink * 31 + 5;
  sink = sink >> 3;
  return x ^ 77;
}
APART static unsigned Often(unsigned x) { return sink = x * 13 + 2; }
APART static unsigned Seldom(unsigned x) { return sink = x / 9 + 40; }
APART unsigned Retired(unsigned x) { return sink = x % 1001; } //OLD
APART unsigned Added(unsigned x) { //NEW
  sink = x | 4096; //NEW
  sink = sink << 7; //NEW
  return x; //NEW
} //NEW
static unsigned (*volatile table[])(unsigned) = {Often, Often, Often, Seldom};
static inline __attribute__((always_inline)) void Note(unsigned x) {
  sink = sink - 321; //NEW
  if (x % 5 == 0)
    sink = x + 555;
}
APART void Mix(unsigned x) {
  sink = x + 100;
  sink = sink & 0x1234; //NEW
  if (x % 4 == 0) {
    sink = sink * 3 + 200;
    Added(x); //NEW
    sink = sink ^ 300;
  }
  if (x % 100 == 0) Retired(x); //OLD
  Note(x);
  if (sink == 987654321) //NEW
    sink = 400; //NEW
  table[x & 3](x);
  sink = geometry::Box(x).Area();
  sink = Scramble(x);
}
int main() {
  for (unsigned i = 0; i < 4000; ++i)
    Mix(i);
  return 0;
}
END
grep -v '//NEW' both.cc >old.cc
grep -v '//OLD' both.cc >edited.cc
# The old code in another file, with comments, blank lines and other names.
mkdir moved
sed 's/geometry/shapes/; s/Often/Usually/g; s/Mix/Blend/; s/Note/Jot/; s/Scramble/Shuffle/' old.cc |
  awk '{ print } NR % 3 == 0 { print "// A comment." } NR % 4 == 0 { print "" }' >moved/restyled.cc

use_gcc() { compiler=(g++ -O2 -g) converter=create_gcov; }
use_clang() {
  compiler=(clang++-19 -O2 -g -fdebug-info-for-profiling -fno-unroll-loops "$@")
  converter=create_llvm_prof
}

build() { "${compiler[@]}" "$1" -o "$(basename "$1" .cc)"; }

# profile SOURCE FLAG...: builds NAME and writes NAME.prof, from every branch of one run.
profile() {
  local name
  name=$(basename "$1" .cc)
  build "$1"
  record_branches --every_branch --out="$name.data" -- "./$name" 2>err || fail "$(cat err)"
  "$converter" --binary="$name" --profile="$name.data" --out="$name.prof" "${@:2}" 2>err ||
    fail "$(cat err)"
}

rebase() { profile_rebase --out=out.prof "$@" 2>err || fail "profile_rebase $*: $(cat err)"; }

# expect_overlap PROFILE PROFILE TEST: as in '>= 0.98'.
expect_overlap() {
  local overlap
  overlap=$(profile_diff --locations "$1" "$2" 2>/dev/null)
  awk "BEGIN { exit !($overlap $3) }" || fail "$1 and $2 overlap by $overlap, not $3"
}
