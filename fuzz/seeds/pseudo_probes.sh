#!/bin/bash
# Writes seeds for fuzz_pseudo_probes into the directory $1.
set -euo pipefail
mkdir -p "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for split in false true; do
  clang-19 -O2 -fpseudo-probe-for-profiling -mllvm -hot-cold-split=$split -o "$work/app" \
    "$(dirname "$0")/../../tests/programs/contexts.c"
  objcopy --dump-section .pseudo_probe_desc="$work/names" \
    --dump-section .pseudo_probe="$work/probes" "$work/app"
  size=$(stat -c %s "$work/names")
  printf -v header '\\x%02x\\x%02x' $((size & 255)) $((size >> 8))
  { printf %b "$header" && cat "$work/names" "$work/probes"; } >"$1/split_$split"
done
