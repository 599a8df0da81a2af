#!/bin/bash
# Recordings from perf itself, with a timer, convert for both compilers with no extra flag.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need perf jq
perf record -N -e cpu-clock -o probe.data true >probe.log 2>&1 || skip "$(cat probe.log)"

"${gcc[@]}" -DROUNDS=40000000 "$known" "$known_main" -o gcc-app
"${clang[@]}" -DROUNDS=40000000 "$known" "$known_main" -o app
sample=(perf record -q -N -e cpu-clock)

expect_hot_lines() {
  expect_match out.err 'as plain samples'
  function_of out.prof work >work.line
  expect_match work.line '^work:[1-9][0-9]*:[1-9]'
  expect_match work.line '\| 7: [1-9]'
  expect_match work.line '\| 4: outer:[1-9].*\|  2: inner:[1-9]'
}

while read -ra options; do
  echo "perf record ${options[*]}"
  rm -rf perf.data
  "${sample[@]}" "${options[@]}" -o perf.data ./app </dev/null
  convert --binary=app --profile=perf.data
  expect_hot_lines
done <<'OPTIONS'
-z
--threads
--call-graph dwarf,512
-e page-faults -c 100000
--buildid-mmap -F 9000
OPTIONS
expect_equal "$(profile_show --json perf.data | jq .samples)" \
  "$(perf script -i perf.data -F ip | wc -l)" samples

"${sample[@]}" -o - ./app | convert --binary=app --profile=-
expect_hot_lines
clang-19 -O2 -g -fprofile-sample-use=out.prof -S -emit-llvm "$known" -o known.ll
expect_match known.ll 'function_entry_count", i64 [1-9][0-9]+'

"${sample[@]}" -o perf.data ./gcc-app
create_gcov --binary=gcc-app --profile=perf.data --gcov=app.afdo
gcc -O2 -fauto-profile=app.afdo -fdump-ipa-afdo-details-blocks -c "$known" -o known.o
cat known*.afdo >dump
expect_match dump 'count [1-9][0-9]+ \(auto FDO\)'
