#!/bin/bash
# Runs fuzz targets under ASan and UBSan, from seeds that it generates.
# Usage: scripts/fuzz.sh SECONDS [NAME...]     With no name, every target in fuzz/.
set -euo pipefail
seconds=${1:?usage: scripts/fuzz.sh SECONDS [NAME...]}
shift
cd "$(dirname "$0")/.."
top=$PWD
names=("$@")
((${#names[@]} > 0)) || mapfile -t names < <(basename -s .sh fuzz/seeds/*.sh)

export ASAN_OPTIONS=allow_user_poisoning=0
scripts/install-packages.sh test lint
cd "$(BUILD_DIR=$top/build-fuzz scripts/build.sh --enable-fuzzers CXX=clang++-22 \
  CXXFLAGS='-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all')"
make -s -j"$(nproc)" fuzzers reshape_recording
for name in "${names[@]}"; do
  mkdir -p "corpus/$name"
  bash "$top/fuzz/seeds/$name.sh" "$PWD/corpus/$name"
  "./fuzz_$name" -max_total_time="$seconds" -timeout=20 -verbosity=0 -print_funcs=0 \
    -print_final_stats=1 "corpus/$name"
done
