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

spe=$programs/../spe
cc -O1 -shared -fPIC "$spe/emulator.c" -o "$work/emulator.so"
clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -static -nostdlib -O1 -DROUNDS=2 "$spe/loops.c" \
  -o "$work/app"
for options in context=1,chunk=200 timestamps=0,previous=1 decoded=1,previous=1; do
  qemu-aarch64 -plugin "$work/emulator.so,binary=$work/app,out=$1/spe-${options%%=*},period=1,$options" \
    "$work/app"
done
