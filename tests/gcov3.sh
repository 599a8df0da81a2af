#!/bin/bash
# gcov version 3 has each function's file and the time when it first ran, and keeps both through a
# merge. With a GCC 16 in GCC16, as from scripts/check-gcc-releases.sh, that compiler must use them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
compiler=${GCC16:-gcc}
need "$compiler" record_branches

# program NAME CALLS: its functions run in the order zebra, step, apple.
program() {
  cat >"$1.c" <<END
volatile int sink;
#define WORK(name, k) __attribute__((noipa)) void name(void) { for (int i = 0; i < 9; ++i) sink += k; }
WORK(apple, 1)
WORK(zebra, 2)
static WORK(step, 3)
int main(void) {
  for (int i = 0; i < 50; ++i) zebra();
  for (int i = 0; i < $2; ++i) step();
  for (int i = 0; i < 50; ++i) apple();
}
END
  "$compiler" -O2 -g "$1.c" -o "$1"
  record_branches --every_branch --out="$1.data" -- "./$1" 2>record.err
  create_gcov --binary="$1" --profile="$1.data" --gcc_version=16 --out="$1.afdo" --jobs=1 2>err
  create_gcov --binary="$1" --profile="$1.data" --gcc_version=16 --out=- --jobs=3 2>err | cmp - "$1.afdo"
}

# functions PROFILE: "FILE:NAME=HEAD" for each function that ran, by its timestamp.
functions() {
  od -An -v -tu1 "$1" | awk '
    function take(size, value, i) { for (i = size; i-- > 0;) value = value * 256 + byte[at + i]; at += size; return value }
    function text(size, value) { for (size = take(4); --size > 0;) value = value sprintf("%c", take(1)); at++; return value }
    function body(lines, calls, targets) {
      lines = take(4); calls = take(4)
      while (lines-- > 0) { at += 4; targets = take(4); at += 8 + 20 * targets }
      while (calls-- > 0) { at += 8; body() }
    }
    { for (i = 1; i <= NF; ++i) byte[size++] = $i }
    END {
      at = 56; cutoffs = take(8); at += 20 * cutoffs + 8
      n = take(4); for (i = 0; i < n; ++i) file[i] = text()
      n = take(4); for (i = 0; i < n; ++i) { name[i] = text(); name[i] = file[take(4)] ":" name[i] }
      at += 8
      for (n = take(4); n-- > 0; body()) { head = take(8); low = take(4); high = take(4); printf "%.0f %.0f %s=%d\n", high, low, name[take(4)], head }
    }' | sort -n -k1,1 -k2,2 | cut -d' ' -f3 | xargs
}

program left 300
program right 70
expect_equal "$(functions left.afdo)" 'left.c:main=1 left.c:zebra=50 left.c:step=300 left.c:apple=50' left.afdo
profile_merger --out=sum.afdo right.afdo left.afdo:2 2>err
expect_equal "$(functions sum.afdo)" "left.c:main=2 left.c:zebra=100 left.c:step=600 left.c:apple=100 \
right.c:main=1 right.c:zebra=50 right.c:step=70 right.c:apple=50" sum.afdo
profile_merger --out=old.afdo --gcov_version=2 sum.afdo 2>err
dump_gcov old.afdo >dump 2>err
expect_match dump '^step total:[0-9]+ head:670$'

# CI runs this test with and without GCC16.
if [[ -n ${GCC16:-} ]]; then
  for profile in left.afdo sum.afdo; do
    "$compiler" -O2 -fauto-profile=$profile -fprofile-reorder-functions -fdump-ipa-afdo-details=counts -S left.c
    expect_equal "$(grep -Eo '^(apple|zebra|step):' left.s | xargs)" 'zebra: step: apple:' "the order with $profile"
    expect_match counts 'count [1-9][0-9]+ in stmt: sink'
  done
fi
