#!/bin/bash
# Runs fuzz targets under ASan and UBSan, from seeds that it generates.
# Usage: scripts/fuzz.sh SECONDS [NAME...]     With no name, every target in fuzz/.
# BUILD_DIR names a build that has --enable-fuzzers already. In CI the mutations are the same on
# every run; FUZZ_SEED chooses them elsewhere.
set -euo pipefail
seconds=${1:?usage: scripts/fuzz.sh SECONDS [NAME...]}
shift
cd "$(dirname "$0")/.."
top=$PWD
names=("$@")
((${#names[@]} > 0)) || mapfile -t names < <(basename -s .sh fuzz/seeds/*.sh)
seed=${FUZZ_SEED:-${CI:+1}}

export ASAN_OPTIONS=allow_user_poisoning=0
if [[ -z ${BUILD_DIR:-} ]]; then
  scripts/install-packages.sh test lint
  BUILD_DIR=$(BUILD_DIR=$top/build-fuzz scripts/build.sh --enable-fuzzers CXX=clang++-22 \
    CXXFLAGS='-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all')
fi
cd "$BUILD_DIR"
make -s -j"$(nproc)" fuzzers reshape_recording
for name in "${names[@]}"; do
  mkdir -p "corpus/$name"
  bash "$top/fuzz/seeds/$name.sh" "$PWD/corpus/$name"
  if ! "./fuzz_$name" -max_total_time="$seconds" -seed="${seed:-0}" -timeout=20 "corpus/$name" \
    2>"fuzz_$name.log"; then
    tail -n 60 "fuzz_$name.log"
    exit 1
  fi
  echo "fuzz_$name: $(tail -n 1 "fuzz_$name.log")"
done
