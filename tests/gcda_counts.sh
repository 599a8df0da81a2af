#!/bin/bash
# From a recording of every branch, create_gcda gives the counts of an instrumented run, and each
# GCC release builds from them. COMPILERS names other C++ compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12}"
need "${compilers[@]}" record_branches
read -ra train < <(create_gcda --print_flags=train)
read -ra use < <(create_gcda --print_flags=use)

# build DIRECTORY FLAG...
build() (
  mkdir -p "$1" && cd "$1"
  "$compiler" -O2 "${@:2}" -c "$program" -o app.o
  "$compiler" -O2 "${@:2}" app.o -o app
)

# convert DIRECTORY
convert() {
  record_branches --every_branch --out="$1/perf.data" -- "$1/app" 2>record.err
  create_gcda --binary="$1/app" --profile="$1/perf.data" "$1" 2>convert.err
  expect_match convert.err ' (99|100)\.[0-9]% of the samples with debug info reached a graph'
}

# expect_counts DIRECTORY LEAST-OVERLAP LEAST-SHARE-OF-BRANCHES-RIGHT
expect_counts() {
  compare_counters true "$1" 3 >comparison
  awk -v overlap="$2" -v right="$3" 'NR == 1 { exit $1 < overlap || $2 < right }' comparison ||
    fail "$compiler, $1: overlap, branches right and the worst functions: $(cat comparison)"
}

for compiler in "${compilers[@]}"; do
  rm -rf true first
  program=$source_dir/tests/programs/gcda_misleading.c
  compiler=${compiler/g++/gcc} build true -fprofile-generate -ftest-coverage
  true/app
  compiler=${compiler/g++/gcc} build first "${train[@]}"
  convert first
  expect_counts first 99.5 100

  rm -rf true first lto
  program=$source_dir/tests/programs/gcda_shapes.cc
  build true -fprofile-generate -ftest-coverage
  true/app

  build first "${train[@]}"
  nm first/app >symbols
  expect_no_match symbols gcov
  convert first
  expect_counts first 99.5 100
  create_gcov --binary=first/app --profile=first/perf.data --gcov=app.afdo 2>convert.err

  build first "${use[@]}" -Werror=missing-profile -Werror=coverage-mismatch -fdump-tree-optimized="$PWD/code.dump"
  first/app
  # Three calls in five go to Square.
  sed -n '/^;; Function Measure/,/^}/p' code.dump >measure.dump
  expect_match measure.dump '\+ 900'
  expect_match code.dump '^;; Function Measure .*\(hot\)'
  expect_no_match code.dump '^;; Function NeverRuns .*unlikely'

  # The next round records a build that was itself made from counters.
  build first "${use[@]}" "${train[@]}"
  convert first
  expect_counts first 95 100

  build lto -flto "${train[@]}"
  convert lto
  expect_counts lto 99.5 100

  # A merged profile has only the counts of lines, which settle the branches of Find.
  profile_merger --output_file=merged.afdo app.afdo app.afdo:2 2>merge.err
  create_gcda --binary=lto/app --profile=merged.afdo lto 2>convert.err
  compare_counters true lto 99 >comparison
  expect_match comparison '^ 0.00% .*Find'
  build lto -flto "${use[@]}" -Werror=missing-profile -Werror=coverage-mismatch
  lto/app
done
