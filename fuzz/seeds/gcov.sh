#!/bin/bash
# Writes seeds for fuzz_gcov into the directory $1: a small profile in each version.
set -euo pipefail
mkdir -p "$1"
for version in 1 2 3 0x3430372a; do
  ./profile_merger --format=gcov --gcov_version="$version" --out="$1/version-$version" - <<'END'
main:1530:7
 1: 1000 first:900 second:100
 2.3: 0
 4.1: inlined:530
  1: 500
  65535: deeper:30
   0: 30 main:2
first:900:900
 0: 900
END
done
