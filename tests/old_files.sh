#!/bin/bash
# Every kind of file that the first release wrote opens whole, and its JSON reports keep their fields.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
need jq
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
