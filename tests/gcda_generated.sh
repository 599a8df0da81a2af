#!/bin/bash
# On generated C and C++ programs, the counters from a recording are those of an instrumented run.
# COMPILERS names other C++ compilers to try, and FIRST_SEED other programs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12}"
need "${compilers[@]}" record_branches
read -ra train < <(create_gcda --print_flags=train)
read -ra use < <(create_gcda --print_flags=use)

# build DIRECTORY FLAG...
build() (
  mkdir -p "$1" && cd "$1"
  "$driver" -O2 "${@:2}" -c "../app.$language" && "$driver" "${@:2}" app.o -o app
)

# check LEAST-OVERLAP LEAST-SHARE-OF-BRANCHES-RIGHT MOST-TAKEN-FOR-DEAD
check() {
  record_branches --every_branch --out=perf.data -- ours/app 2>record.err
  create_gcda --binary=ours/app --profile=perf.data ours 2>convert.err
  expect_no_match convert.err warning
  compare_counters true ours 3 >comparison
  echo "$driver, app.$language of seed $seed: $(head -n 1 comparison)"
  awk -v overlap="$1" -v right="$2" -v dead="$3" \
    'NR == 1 { exit $1 < overlap || $2 < right || $3 > dead }' comparison || fail "$(cat comparison)"
}

seed=${FIRST_SEED:-0}
for compiler in "${compilers[@]}"; do
  for language in c cc; do
    seed=$((seed + 1))
    driver=$compiler
    [[ $language == cc ]] || driver=${compiler/g++/gcc}
    rm -rf true ours
    awk -v seed="$seed" -v language=$language -f "$source_dir/tests/programs/generate.awk" >app.$language
    build true -fprofile-generate -ftest-coverage -fno-partial-inlining
    true/app
    build ours "${train[@]}"
    check 95 90 2
    # What runs in production was built from counters, so it is unrolled and has copied blocks.
    build ours "${use[@]}" "${train[@]}"
    check 92 90 3
  done
done
