#!/bin/bash
# Writes seeds for fuzz_input_list into the directory $1.
set -euo pipefail
mkdir -p "$1"
printf '# runs\r\n3,a.prof\r\nb.prof:2\n\n"c d,e"\n' >"$1/list"
