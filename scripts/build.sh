#!/bin/bash
# Builds the tools in build/, or in $BUILD_DIR, and prints where. Arguments go to configure.
set -euo pipefail
top=$(cd "$(dirname "$0")/.." && pwd)
build=${BUILD_DIR:-$top/build}

"$top/scripts/install-packages.sh" build >&2
[[ -x $top/configure ]] || autoreconf --install "$top"
# Automake allows no second build beside one that was configured in the source tree.
if [[ -e $top/config.status && -z ${BUILD_DIR:-} ]]; then build=$top; fi
mkdir -p "$build"
if (($# > 0)) || [[ ! -e $build/Makefile ]]; then
  (cd "$build" && "$top/configure" --quiet "$@")
fi >&2
make -C "$build" -s precompile >&2
make -C "$build" -s -j"$(nproc)" >&2
echo "$build"
