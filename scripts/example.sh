#!/bin/bash
# The whole job on a small program: record, convert, rebuild, and measure the gain.
# Usage: scripts/example.sh [--installed]     With --installed, it uses the tools on PATH.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)

if [[ ${1:-} != --installed ]]; then
  "$top/scripts/install-packages.sh" example
  PATH=$("$top/scripts/build.sh"):$PATH
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$top/testdata/example.c" .

show() {
  echo "\$ $*"
  "$@"
}
show clang-19 -O2 -g -fdebug-info-for-profiling example.c -o plain
show record_branches --out=perf.data -- ./plain 1 2 3 4 5 6
show create_llvm_prof --binary=plain --profile=perf.data --out=example.prof
show clang-19 -O2 -g -fdebug-info-for-profiling -fprofile-sample-use=example.prof example.c -o tuned

# Another seed than in training. The runs alternate, so that noise falls on both alike.
TIMEFORMAT=%3U
for _ in 1 2 3 4 5; do
  for program in plain tuned; do { time "./$program" 7 >"$program.out"; } 2>>"$program.times"; done
done
cmp plain.out tuned.out
median() { sort -n "$1.times" | sed -n 3p; }
awk -v plain="$(median plain)" -v tuned="$(median tuned)" 'BEGIN {
  printf "Same output. Median of 5 runs: %s s before, %s s after; %.2f times as fast.\n",
    plain, tuned, plain / tuned }'
