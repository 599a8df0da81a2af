#!/bin/bash
# Precompiles the standard headers that the sources use, which are half of each file's compile time.
# Usage: scripts/precompile.sh OUTPUT.h COMPILER FLAG...
set -euo pipefail
header=$1
shift
mkdir -p "$(dirname "$header")"
(
  echo '#pragma GCC system_header'
  cd "$(dirname "$0")/.."
  grep -rho '^#include <[a-z_]*>' --include='*.cc' --include='*.h' --exclude-dir={'build*',bench,tests} . |
    sort -u | grep -Ev '<(regex|random)>'
) >"$header.new"
# An unchanged list keeps its date, so that nothing is compiled again.
if cmp -s "$header.new" "$header"; then rm "$header.new"; else mv "$header.new" "$header"; fi
[[ $1 != *clang* ]] || set -- "$@" -fpch-instantiate-templates
"$@" -w -x c++-header "$header" -o "$header.gch"
