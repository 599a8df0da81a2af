#!/bin/bash
# Folded, cloned, split and same-named functions count each execution once.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need ld.gold ld.lld-19 nm

for unit in 1 2; do
  "${gcc[@]}" -O3 -fno-ipa-icf -ffunction-sections -DUNIT=$unit -c \
    "$source_dir/tests/programs/copies.c" -o unit$unit.o
done
for linker in gold lld; do
  clang-19 -fuse-ld=$linker -Wl,--icf=all unit1.o unit2.o -o app
  nm app >symbols
  expect_match symbols 'cloned\.constprop'
  expect_match symbols 'has_cold_part\.cold'
  expect_equal "$(awk '/twin_/ { print $1 }' symbols | uniq | wc -l)" 1 'addresses of the twins'
  record app
  convert --binary=app --profile=app.data

  expect_equal "$(grep -c '^twin_' out.prof)" 1 'profiles of the twins'
  function_of out.prof 'twin_.' >function.line
  expect_match function.line '^twin_.:[0-9]+:60\| 0: 60\|$'
  function_of out.prof same_name >function.line
  expect_match function.line '^same_name:[0-9]+:42\| 0: 42\|'
  function_of out.prof cloned >function.line
  expect_match function.line '^cloned:[0-9]+:60\|.* 1: 60\|'
  function_of out.prof has_cold_part >function.line
  expect_match function.line '^has_cold_part:[0-9]+:30\|.* 2(\.[0-9]+)?: 3 rare:3\|'
  expect_no_match out.prof '\.(cold|constprop)'
done
