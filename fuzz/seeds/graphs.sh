#!/bin/bash
# Writes a seed for fuzz_graphs into the directory $1: the graphs of a profile, unpacked.
set -euo pipefail
mkdir -p "$1"
# From the frame's magic number on.
profile=$(dirname "$0")/../../testdata/graphs-1/gcc.afdo
start=$(LC_ALL=C grep -aob $'\x28\xb5\x2f\xfd' "$profile" | tail -n 1 | cut -d: -f1)
tail -c +$((start + 1)) "$profile" | zstd -dq >"$1/body"
