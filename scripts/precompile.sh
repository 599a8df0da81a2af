#!/bin/bash
# Precompiles the standard headers that the sources use, which are half of each file's compile time.
# Usage: scripts/precompile.sh OUTPUT.h COMPILER FLAG...
# Then run make with PRECOMPILED='-include OUTPUT.h' in its environment.
set -euo pipefail
header=$1
shift
mkdir -p "$(dirname "$header")"
{
  echo '#pragma GCC system_header'
  git -C "$(dirname "$0")/.." grep -ho '^#include <[a-z_]*>' -- '*.cc' '*.h' | sort -u |
    grep -Ev '<(regex|random)>'
} >"$header"
[[ $1 != *clang* ]] || set -- "$@" -fpch-instantiate-templates
"$@" -w -x c++-header "$header" -o "$header.gch"
