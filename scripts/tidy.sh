#!/bin/bash
# Runs clang-tidy on the given sources, or on all. Usage: scripts/tidy.sh BUILD-DIRECTORY [FILE...]
set -euo pipefail
build=$(realpath "${1:?usage: scripts/tidy.sh BUILD-DIRECTORY [FILE...]}")
shift
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tidy() {
  clang-tidy-22 --quiet --config-file=.clang-tidy "$@" -- -std=c++20 -I. -I"$build" \
    -include-pch "$work/standard.h.gch" -isystem "$(llvm-config-22 --includedir)" \
    -DGLOG_USE_GLOG_EXPORT -Wall -Wextra -Wshadow -Wreserved-identifier \
    -Wno-missing-field-initializers -Wno-deprecated-declarations -Wno-unknown-attributes -Werror
}

# Most of the time goes to headers, so a folder's files are first checked as one. Only if that finds
# something are they checked one by one, which gives the right line numbers.
tidy_together() {
  local file status=0 joined=$work/${1//\//-} options=()
  # This check walks all of the standard library, so it runs only where it can find something.
  grep -qsw typename "$@" "$(dirname "$1")"/*.h || options=(--checks=-readability-redundant-typename)
  if (($# > 1)); then
    awk '/^#include/ { if (($2 in first) && first[$2] != FILENAME) next; first[$2] = FILENAME }
         { print }' "$@" >"$joined"
    tidy "${options[@]}" "$joined" &>/dev/null && return
    echo "checking the files beside $1 one by one, which is slow" >&2
  fi
  for file; do tidy "${options[@]}" "$file" || status=1; done
  return "$status"
}

# A line for each job, the largest first: the files of a folder, or one that cannot be joined.
list_jobs() {
  git ls-files '*.cc' | awk -F/ '
    { job = NF == 1 || /unsupported/ || $1 ~ /^(bench|fuzz|testdata|tests|tools)$/ && $2 != "unit" ? $0 : $1
      files[job] = files[job] " " $0; ++size[job] }
    END { for (job in files) print size[job] files[job] }' | sort -rn | cut -d' ' -f2-
}

if git grep -nE '^ *typedef ' -- '*.cc' '*.h'; then
  echo "write 'using' in place of 'typedef'" >&2
  exit 1
fi
scripts/precompile.sh "$work/standard.h" clang++-22 -std=c++20
export build work
export -f tidy tidy_together
if (($# > 0)); then printf '%s\n' "$@"; else list_jobs; fi |
  xargs -P"$(nproc)" -L1 bash -c 'tidy_together "$@"' -
