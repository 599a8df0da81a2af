# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after lib.sh by the tests that use programs/layout_main.cc.

# shellcheck source=tests/trace.sh
source "$source_dir/tests/trace.sh"
cp "$source_dir"/tests/programs/layout_{main.cc,other.c} .
hot=(catches chooses main misjudged other_file throws twin)

# build NAME COMPILER FLAG...: the flags go to both steps. Leaves the objects NAME.*.o.
build() {
  "${@:2}" -O2 -w -c layout_main.cc -o "$1.main.o"
  "${@:2}" -O2 -w -c layout_other.c -o "$1.other.o"
  "${@:2}" -O2 -w "$1".{main,other}.o -lstdc++ -o "$1"
}

# record NAME: writes NAME.data and the program's output NAME.out.
record() {
  record_branches --every_branch --out="$1.data" -- "./$1" >"$1.out" 2>record.err ||
    fail "$(cat record.err)"
}

# text_symbols BINARY: in address order.
text_symbols() { nm -n "$1" | awk '$2 ~ /^[tTW]$/ { print $3 }'; }
