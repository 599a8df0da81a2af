#!/bin/bash
# The whole job on a small program, in one command: record, convert, rebuild, and measure the gain.
# Usage: scripts/example.sh [--installed]     With --installed, it uses the tools on PATH.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)

if [[ ${1:-} != --installed ]]; then
  "$top/scripts/install-packages.sh" example
  if [[ ! -e ${BUILD_DIR:-$top/build}/Makefile && ! -e $top/config.status ]]; then
    # Slow tools will do for so small a program, and they build in less than half the time.
    export BUILD_DIR=${BUILD_DIR:-$top/build-example}
    echo "building the tools without optimisation in $BUILD_DIR; scripts/build.sh makes fast ones" >&2
    [[ -e $BUILD_DIR/Makefile ]] || options=(--enable-unity CXX=clang++-19 CXXFLAGS=-O0)
  fi
  PATH=$("$top/scripts/build.sh" "${options[@]}"):$PATH
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$top/testdata/example.c" .

# It is timed with another seed than it trained on.
set -x
fdo_optimize --build='clang-19 -O2 example.c -o example' --binary=example \
  --train='./example 1' --test='./example 7' --train_seconds=4 --test_seconds=10
{ set +x; } 2>/dev/null
