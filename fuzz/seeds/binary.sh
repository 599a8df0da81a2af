#!/bin/bash
# Writes seeds for fuzz_binary into DIR.
set -euo pipefail
program=$(dirname "$0")/../../tests/programs/known_counts.c
small=(-O2 -g -nostdlib '-Wl,-e,work,-n,--build-id' "$program")
cc "${small[@]}" -static -o "$1/plain"
cc "${small[@]}" -static -gz -o "$1/compressed"
objcopy --strip-all --add-gnu-debuglink="$1/plain" "$1/plain" "$1/stripped"
cc -O2 -g -c "$program" -o "$1/module"
objcopy --add-section .modinfo="$0" "$1/module"
