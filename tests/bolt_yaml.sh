#!/bin/bash
# BOLT's YAML: hashes and counts against perf2bolt, llvm-bolt on changed code, merging and showing.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/layout_lib.sh
source "$source_dir/tests/layout_lib.sh"
need gcc clang-19 llvm-bolt merge-fdata perf record_branches

# canonical YAML: as our merger writes it, without the header, the hash of each block's operands,
# edges that never ran, and the entries from other code, of which perf2bolt 22 counts fewer.
canonical() {
  profile_merger --output_file=- "$1" 2>/dev/null | sed -E '1,/^functions/d
    /^        exec|extern:/d
    /^        hash/ { :pad; s/0x(.{1,15})$/0x0\1/; t pad; s/(0x....)..../\1/ }
    s/\{ bid: [0-9]+, cnt: 0 \}(, )?//g; s/, +\]/ ]/; /succ: \[ +\]/d'
}

# use BINARY PROFILE FLAG...
use() { llvm-bolt "$1" -o "$1.bolt" --data="$2" "${@:3}" >bolt.log 2>&1 || fail "$(cat bolt.log)"; }

expect_fresh() {
  expect_match bolt.log ' ([89]|[1-9][0-9]) out of .* have non-empty execution profile'
  expect_no_match bolt.log 'invalid|stale'
}

for compiler in gcc clang-19; do
  build app $compiler -Wl,-q
  record app
  create_fdata app -p app.data -o app.yaml --format=yaml 2>err
  expect_no_match err relocations
  # From the same branches and ranges, and with the graphs that llvm-bolt builds.
  create_fdata app -p app.data -o app.preagg --format=preagg 2>err
  perf2bolt app --pa -p app.preagg --strict=0 -o theirs.yaml --profile-format=yaml
  diff <(canonical app.yaml) <(canonical theirs.yaml) || fail "$compiler: perf2bolt's YAML differs"
  use app app.yaml
  expect_fresh
  create_fdata app -p app.data -o app.fdata -w also.yaml --time-aggr 2>err
  cmp also.yaml app.yaml
  perf2bolt app --pa -p app.preagg -o theirs.fdata
  expect_same_lines app.fdata theirs.fdata
done

echo "plain samples"
create_fdata app -p app.data -o plain.yaml --format=yaml -nl 2>err
use app plain.yaml
expect_match bolt.log ' [1-9][0-9]* out of .* have non-empty execution profile'
expect_no_match bolt.log 'invalid|stale'

echo "a recording of the optimised binary"
# BOLT's table misplaces the jumps that it folds into a tail call, for perf2bolt too.
use app app.yaml --enable-bat --reorder-blocks=ext-tsp --split-functions --split-all-cold \
  --simplify-conditional-tail-calls=0
record app.bolt
create_fdata app.bolt -p app.bolt.data -o again.yaml --format=yaml 2>err
use app again.yaml
expect_fresh

echo "changed code"
sed -i 's/^NOINLINE int misjudged(int x) {/& if (x == 9999) never_called(0);/' layout_main.cc
build edited clang-19 -Wl,-q
use edited app.yaml
expect_match bolt.log ' 1 .* invalid \(possibly stale\) profile'
use edited theirs.yaml --infer-stale-profile
grep 'infer' bolt.log >theirs.log
use edited app.yaml --infer-stale-profile
expect_match bolt.log 'inferred profile for 1 '
grep 'infer' bolt.log | diff - theirs.log

echo "merging and showing"
# entries YAML FUNCTION
entries() { awk -v name="'$2'" '$2 == "name:" { found = $3 == name } found && $1 == "exec:" { print $2; exit }' "$1"; }
profile_merger --output_file=sum.yaml app.yaml theirs.yaml:2 2>err
expect_equal "$(entries sum.yaml misjudged)" 900 "calls of misjudged in three runs"
use app sum.yaml
expect_fresh
merge-fdata app.yaml app.yaml app.yaml -o theirs_sum.yaml 2>err
diff <(canonical sum.yaml) <(canonical theirs_sum.yaml)
{ printf '\xef\xbb\xbf# by hand\r\n' && cat app.yaml app.yaml app.yaml | sed 's/$/\r/'; } >joined.yaml
diff <(canonical sum.yaml) <(canonical joined.yaml)
record edited
create_fdata edited -p edited.data -o edited.yaml --format=yaml 2>err
profile_merger --output_file=mixed.yaml app.yaml edited.yaml:2 2>err
expect_match err 'warning: .*misjudged'
expect_equal "$(entries mixed.yaml misjudged) $(entries mixed.yaml chooses)" "600 900" "calls in two builds"
profile_show app.yaml --function=main >shown
expect_match shown 'BOLT YAML'
expect_match shown 'block [0-9]+ -> [0-9]+'
profile_diff app.yaml sum.yaml >shown
expect_equal "$(cat shown)" 1.0000 "the overlap of a profile with its multiple"

refused() { expect_refusal "$1" profile_merger --output_file=none app.yaml "$2"; }
refused 'cannot mix' app.fdata
refused 'cannot mix' plain.yaml
head -n 40 app.yaml >bad.yaml
refused 'bad.yaml:40: .*cut off' bad.yaml
sed '15s/exec: .*/exec: many/' app.yaml >bad.yaml
refused 'bad.yaml:15: expected a number' bad.yaml
sed '15s/exec: .*/exec: [ "/' app.yaml >bad.yaml
refused 'bad.yaml:[0-9]+: ' bad.yaml
sed "3i\\  deep: $(printf '[%.0s' {1..50000})" app.yaml >bad.yaml
refused 'bad.yaml:3: ' bad.yaml
[[ ! -e none ]]

clang-19 app.{main,other}.o -lstdc++ -o fixed
record fixed
create_fdata fixed -p fixed.data -o fixed.fdata 2>err
expect_match err 'warning: fixed: has no relocations.*-Wl,-q'
