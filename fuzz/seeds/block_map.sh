#!/bin/bash
# Writes seeds for fuzz_block_map into the directory $1.
set -euo pipefail
mkdir -p "$1"
program=$(dirname "$0")/../../tests/programs/layout_other.c

# seed NAME COMPILER FLAG...
seed() {
  "${@:2}" -O2 -fbasic-block-address-map -c "$program" -o "$1.o"
  objcopy --dump-section .llvm_bb_addr_map="$1" "$1.o"
  rm "$1.o"
}
counts=(-mllvm '-pgo-analysis-map=func-entry-count,bb-freq,br-prob')
seed "$1/plain" clang-19
printf 'v1\nf twin\nc0 2\n' >"$1/clusters"
seed "$1/split" clang-19 -fbasic-block-sections=list="$1/clusters" "${counts[@]}"
rm "$1/clusters"
seed "$1/hashes" clang-22 -mllvm -emit-bb-hash "${counts[@]}"
