#!/bin/bash
# Function order: each linker follows our file, with the flags that we print.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/layout_lib.sh
source "$source_dir/tests/layout_lib.sh"
need gcc clang-19 ld.lld ld.gold ld.bfd record_branches

# order NAME FLAG...
order() {
  create_llvm_prof --format=order --binary="$1" --profile="$1.data" "${@:2}" 2>err || fail "$(cat err)"
}
pattern="^($(IFS='|' && echo "${hot[*]}"))\$"

for compiler in gcc clang-19; do
  build app $compiler -ffunction-sections
  record app
  order app --linker=lld --out=names
  expect_equal "$(grep -E "$pattern" names | sort | xargs)" "${hot[*]}" "the hot functions"
  expect_no_match names 'never|unused|\.cold'
  expect_no_match err 'same section'
  expect_match err "such as .twin., another function has the same name"
  for linker in lld gold ld; do
    order app --linker=$linker --out="the order, $linker"
    eval "flags=($(sed -n 's/.*-ffunction-sections, and link with //p' err))"
    # shellcheck disable=SC2154 # eval sets it.
    $compiler app.{main,other}.o "${flags[@]}" -lstdc++ -o ordered
    ./ordered | cmp - app.out
    # From the first hot function to the last there is nothing else, not even a cold part.
    text_symbols ordered | awk -v hot="$pattern" '
      $0 ~ hot { printf "%s%s\n", between, $0; between = ""; seen = 1; next }
      seen { between = between $0 "\n" }' | uniq | diff - <(grep -E "$pattern" names) ||
      fail "$linker did not follow the order of a build by $compiler"
  done
done
expect_equal "$(grep -E -A1 -B1 '^throws$' names | grep -c '^catches$')" 1 "callers next to throws"

echo "plain samples, and the binary's own linker"
write_recording app.data <<END
map 1 0 100000 0 $PWD/app
sample $(address_of app misjudged)
END
order app --out=script
expect_match script 'INSERT BEFORE'
expect_equal "$(grep -o '\*([^ ]*' script)" '*(.text.misjudged' "the sampled function"

echo "what defeats an order"
build joined gcc -g -fuse-ld=gold
record joined
order joined --out=names
expect_match err 'for gold'
expect_match err 'warning: .*same section.*-ffunction-sections'
build joined clang-19 -fuse-ld=lld
record joined
order joined --out=names
expect_match err 'for lld'
expect_match err 'warning: .*same section.*-ffunction-sections'
build apart gcc -g -ffunction-sections -fuse-ld=lld -Wl,-z,keep-text-section-prefix
record apart
order apart --out=names
expect_match err 'warning: .*keep-text-section-prefix'
expect_no_match err 'same section'

strip app -o stripped
refused() { expect_refusal "$1" create_llvm_prof --format=order --profile=app.data --out=none "${@:2}"; }
refused 'stripped: is stripped' --binary=stripped
refused 'lld, gold or ld.*mold takes no order' --binary=app --linker=mold
refused 'for one link' --binary=app,apart
[[ ! -e none ]]
