#!/bin/bash
# Writes seeds for fuzz_profile into the directory $1: each kind of LLVM profile in each format.
set -euo pipefail
tools=$PWD
mkdir -p "$1"
cd "$1"
printf 'main:100:3\n 1: 10 a:4 b:6\n 4.2: f:90\n  1: 50\n  2: g:40\n   0: 40\nf:4:4\n 1: 4\n' >lines
printf '[main:3 @ f:8.1 @ g]:50:25\n 1: 50\n !CFGChecksum: 11\n !Attributes: 1\n' >contexts
printf 'main:9:1\n 3: f:9\n  1: 9\n  !CFGChecksum: 13\n  !Attributes: 2\n !CFGChecksum: 12\n' >nested
for kind in lines contexts nested; do
  "$tools/profile_merger" --out=$kind.ext --format=extbinary $kind
  "$tools/profile_merger" --out=$kind.md5 --use_md5 $kind
done
"$tools/profile_merger" --out=binary --format=binary lines
"$tools/profile_merger" --out=packed --compress --split_layout lines
printf ':ir\nf\n10\n2\n5\n6\n' | "$tools/profile_merger" --out=indexed --format=binary -
