#!/bin/bash
# Writes seeds for fuzz_outline into the directory $1: an outline, and its body unpacked.
set -euo pipefail
mkdir -p "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
programs=$(dirname "$0")/../../tests/programs
gcc -O2 -g "$programs/known_counts.c" "$programs/known_counts_main.c" -o "$work/app"
printf 'work:9:1\n 1: 9\nmain:1:1\n 0: 1\n' |
  ./profile_merger --format=gcov --gcov_version=2 --out="$work/in" -
./profile_rebase --from="$work/app" --to="$work/app" --min_kept=0 --outline --out="$work/out" "$work/in"
cp "$work/out.outline" "$1/whole"
# gzip unpacks zlib's stream behind a header of its own, and then misses its own checksum.
{ printf '\37\213\10\0\0\0\0\0' && tail -c +21 "$1/whole"; } | gzip -dc >"$1/body" 2>/dev/null || true
test -s "$1/body"
