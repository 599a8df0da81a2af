#!/bin/bash
# Writes seeds for fuzz_gcno into the directory $1: the notes and the dump of a small function.
set -euo pipefail
mkdir -p "$1" && cd "$1"
for compiler in gcc-11 gcc-12; do
  "$compiler" -O2 -g -ftest-coverage -fbranch-probabilities -Wno-missing-profile \
    -fdump-ipa-profile-details-blocks-lineno-asmname="$compiler.dump" -x c -c - -o "$compiler.o" <<'END'
int Sum(int n, int (*term)(int)) {
  int sum = 0;
  while (n--) sum += n % 3 ? term(n) : 1;
  return sum;
}
END
  rm "$compiler.o"
done
