#!/bin/bash
# Every kind of file that a release wrote opens whole, and its JSON reports keep their fields.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/fit_lib.sh
. "$source_dir/tests/fit_lib.sh"
need jq g++ clang-19 ld.lld-19 nm
cp "$testdata"/first-release/* .

# expect_fields OLD NEW: NEW may have more keys, but has each of OLD's values in the same place.
expect_fields() {
  jq -rn --slurpfile old "$1" --slurpfile new "$2" '$old[0] | paths(type | . != "object" and . != "array")
    as $path | select(getpath($path) != ($new[0] | getpath($path))) | $path | tojson' >changed
  [[ -s $1 && ! -s changed ]] || fail "$2 differs from $1 at: $(head -n 3 changed)"
}

# The first release showed the repeats of inlined functions in profiles for GCC 15 and older.
for profile in gcov[12].afdo; do
  profile_merger --out=- "$profile" | dump_gcov - | cmp - <(dump_gcov "$profile")
  profile_show --json --function=. "$profile" >"$profile.json"
  expect_equal "$(jq -c '[.functions[] | [.name, .total]]' "$profile.json")" \
    "$(jq -c --arg path "$profile" 'select(.path == $path) |
      [.functions[] | select(.name != "outer" and .name != "inner") | [.name, .total]]' shown.json)" \
    "the functions of $profile"
done
for profile in {gcov3,legacy}.afdo *.prof *.fdata; do
  jq --arg path "$profile" 'select(.path == $path)' shown.json >old.json
  profile_show --json --function=. "$profile" >"$profile.json"
  expect_fields old.json "$profile.json"
  profile_merger --out=merged "$profile"
  profile_show --json --function=. merged | jq --arg path "$profile" '.path = $path' >"$profile.merged"
  expect_fields old.json "$profile.merged"
done
# Of 40 rounds, three in four call `often`.
for profile in *.afdo {,ext}binary.prof text.prof contexts-*.prof branches.fdata; do
  expect_equal "$(jq '.functions[] | select(.name == "often") | .head' "$profile.json")" 30 \
    "entries of often in $profile"
done

profile_diff --json gcov2.afdo text.prof >new.json
expect_equal "$(jq -cs 'map(keys + (.functions[0] | keys)) | .[1] - .[0]' new.json diff.json)" \
  '[]' "the fields that profile_diff lost"
expect_equal "$(jq '.functions[] | select(.name == "often") | .first_share == 30 / 222' new.json)" true \
  "the share of often"
profile_show --json perf.data >new.json
jq 'del(.verdict, .advice)' recording.json >old.json
expect_fields old.json new.json

for input in perf.data samples.txt unsymbolized.txt; do
  create_llvm_prof --binary=app --profile=$input --ignore_stack_samples --out=new.text
  expect_match new.text '^ 2: 40 often:30 seldom:10$'
  expect_match new.text '^ 7: 32$'
done
sample_merger --binary=app --profile=samples.txt --out=- | cmp - samples.txt
sample_merger --binary=app --profile=perf.data --out=- | cmp - samples.txt

echo "the second release"
cp "$testdata"/second-release/* "$source_dir"/tests/programs/{inlined_and_called.cc,known_counts*} .
for profile in gcc{11,12,14}.afdo unfitted.afdo; do
  expect_equal "$(runs_of "$profile" Step 5)" 1250 "the calls of Leaf in $profile"
  expect_equal "$(runs_of "$profile" Tally 0)" 1250 "the runs of the constructor in $profile"
  profile_merger --out=- "$profile" | dump_gcov - | cmp - <(dump_gcov "$profile")
done
expect_alike gcc12.afdo unfitted.afdo 1

g++ -O2 -g inlined_and_called.cc -o steps
profile_rebase --to=steps --min_kept=99 --out=moved.afdo gcc12.afdo
expect_equal "$(runs_of moved.afdo Step 5)" 1250 "the calls of Leaf after a rebase"
sed -i 's/$/\r/' text.prof
profile_rebase --to=app --out=- text.prof | cmp - "$testdata/second-release/text.prof"

profile_merger --out=- blocks.yaml | cmp - blocks.yaml
expect_equal "$(profile_show --json blocks.yaml | jq '.functions[] | select(.name == "often") | .head')" 30 \
  "entries of often in the YAML"

for order in order.txt symbols.txt; do
  clang-19 -O2 -Werror -ffunction-sections -fbasic-block-sections=list=clusters.txt -fuse-ld=lld \
    -Wl,--symbol-ordering-file=$order known_counts.c known_counts_main.c -o ordered
  nm -n ordered | awk '{ print $NF }' | grep -xFf $order | cmp - $order
done

# create_gcda knows them for its own, and so replaces them without --force.
read -ra train < <(create_gcda --print_flags=train)
g++ -O2 "${train[@]}" -c inlined_and_called.cc
g++ inlined_and_called.o -o steps
create_gcda --binary=steps --profile=gcc12.afdo .
if cmp -s inlined_and_called.gcda "$testdata/second-release/inlined_and_called.gcda"; then
  fail "the counters were not replaced"
fi
