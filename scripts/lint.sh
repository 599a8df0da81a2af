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
scripts/check-standard-headers.sh "$build"
# The linker would silently mix up the inline members of two types with one name.
if git grep -hoP '^(struct|class|enum( class)?) \K\w+(?=( final)? [:{])' '*.h' | sort | uniq -d | grep .; then
  echo "two headers define a type of that name; rename one" >&2
  exit 1
fi
# No test may be left out, and no part of one, without CI noticing.
for test in $(git grep -l '^#!/bin/bash' 'tests/*.sh'); do
  grep -Eq "^  $test( .)?$" Makefile.am || { echo "add $test to SCRIPT_TESTS" >&2 && exit 1; }
done
if git grep -nE '^[^#]*((\|\||&&|then) exit 0|(if|&&|!) command -v|^ *command -v)' 'tests/*.sh' ':!tests/lib.sh'; then
  echo "leave out a part of a test with 'have', 'need' or 'skip' from tests/lib.sh" >&2
  exit 1
fi
scripts/tidy.sh "$build"
