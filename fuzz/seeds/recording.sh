#!/bin/bash
# Writes seeds for fuzz_recording into DIR. Run it from the build directory.
set -euo pipefail
programs=$(dirname "$0")/../../tests/programs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cc -O2 -DROUNDS=2 -static -nostdlib -Wl,-e,start -x c - "$programs"/known_counts*.c -o "$work/app" \
  <<<'int main(void); void start(void) { main(); __asm__("syscall" : : "a"(60), "D"(0)); }'
./record_branches --every_branch --call_graph --out="$1/recorded" -- "$work/app" 2>/dev/null
for shape in pipe zstd zstd2 killed big-endian old future hw-index counters dwarf group noise \
  frequency intel-pt hybrid three-events two-copies fork dlclose huge-pages; do
  ./reshape_recording "$1/recorded" "$1/$shape" $shape
done
