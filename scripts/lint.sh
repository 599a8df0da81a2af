#!/bin/bash
# Checks every source, test and script. Usage: scripts/lint.sh [BUILD-DIRECTORY]
set -euo pipefail
build=$(realpath "${1:-$(dirname "$0")/../build}")
cd "$(dirname "$0")/.."

scripts/install-packages.sh lint
git ls-files '*.cc' '*.c' '*.h' | xargs clang-format-22 --dry-run --Werror
git ls-files '*.sh' '*.bash' .ci/run | xargs shellcheck --external-sources
export NODE_PATH=/usr/share/nodejs
git ls-files '*.js' | xargs eslint --format=unix
git ls-files '*.css' | xargs node scripts/lint-css.js
scripts/check-includes.sh
scripts/precompile.sh "$build/lint.h" clang++-22 -std=c++20
git ls-files '*.cc' | xargs -P"$(nproc)" -I{} clang-tidy-22 --quiet {} -- -std=c++20 -I. \
  -I"$build" -include-pch "$build/lint.h.gch" -isystem "$(llvm-config-22 --includedir)" \
  -DGLOG_USE_GLOG_EXPORT -Wall -Wextra -Wno-missing-field-initializers \
  -Wno-deprecated-declarations -Wno-unknown-attributes -Werror
