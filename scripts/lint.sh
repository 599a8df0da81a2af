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
scripts/tidy.sh "$build"
