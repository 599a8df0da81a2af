#!/bin/bash
# profile_rebase, against fresh profiles of the new builds and the program's known counts.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/rebase_lib.sh
source "$source_dir/tests/rebase_lib.sh"

# count_at FUNCTION TEXT: the largest count in out.prof on the line of edited.cc that has TEXT.
count_at() {
  local start line
  start=$(grep -n -m1 "$1(" edited.cc | cut -d: -f1)
  line=$(grep -n -m1 -F "$2" edited.cc | cut -d: -f1)
  profile_show --json --function="$1" out.prof | jq --argjson offset $((line - start)) \
    '[.details[].body[] | select(.offset == $offset) | .count] | max'
}

follows_restyling() {
  profile old.cc --outline
  rebase --from=old --to=old old.prof
  cmp old.prof out.prof
  profile moved/restyled.cc
  expect_overlap old.prof restyled.prof '< 0.5'
  rebase --from=old --to=restyled old.prof
  expect_overlap out.prof restyled.prof '>= 0.98'
  mv out.prof from_binary.prof
  rebase --to=restyled old.prof
  cmp from_binary.prof out.prof
}

follows_edits() {
  profile edited.cc
  rebase --from=old.prof.outline --to=edited --report=report.json old.prof
  expect_overlap out.prof edited.prof '>= 0.95'
  expect_equal "$(count_at Mix 'sink ^ 300')" 1000 "a line that moved"
  expect_equal "$(count_at Note 'x + 555')" 800 "an inlined line that moved"
  expect_equal "$(count_at Mix '0x1234')" 4000 "a new line"
  expect_equal "$(count_at Note 'sink - 321')" 4000 "a new inlined line"
  expect_equal "$(count_at Added '<< 7')" 1000 "a line of a new function"
  (($(count_at Mix 'sink = 400') > 0)) || fail "a new branch looks cold"
  expect_match err 'dropped .*Retired\(unsigned int\) has no match in the new build'
  expect_equal "$(jq -c '[.renamed[] | [.from, .to]]' report.json)" '[["_Z8Scramblej","_Z8Scramblem"]]' \
    "the renames"
  profile_show --function=Mix out.prof >shown
  expect_match shown 'Often.* 3000 .*Seldom.* 1000'
  expect_no_match shown Retired
}

echo GCC
use_gcc
follows_restyling
follows_edits
"${compiler[@]}" -fauto-profile=out.prof -c edited.cc

echo "another release of GCC"
create_gcov --binary=old --profile=old.data --out=other.prof --gcc_version=11 2>err
rebase --from=old --to=edited other.prof
"${compiler[@]}" -fauto-profile=out.prof -c edited.cc
expect_equal "$(count_at Mix 'sink ^ 300')" 1000 "a line for the new release"
for release in 13 16; do
  create_gcov --binary=edited --profile=edited.data --out=other.prof --gcc_version=$release 2>err
  rebase --from=old --to=edited --gcc_version=$release old.prof
  expect_overlap out.prof other.prof '>= 0.9'
  cmp -n 8 out.prof other.prof
done

echo "a stripped build"
objcopy --only-keep-debug edited symbols
strip edited -o stripped
rebase --from=old --to=stripped --debug_binary=symbols old.prof
expect_equal "$(count_at Mix 'sink ^ 300')" 1000 "a line of the stripped build"

echo refusals
cat >other.cc <<'END'
volatile double x = 1;
int main(int count, char** words) {
  while (x < 1e9)
    x = x * 1.5 + count;
  if (words[1])
    x = x / 3;
  return x > 4;
}
END
build other.cc
echo earlier >kept.prof
expect_refusal 'other: has the code for only .* another program' \
  profile_rebase --from=old --to=other --out=kept.prof old.prof
expect_refusal 'other: has no code for .* the very build that was profiled' \
  profile_rebase --from=other --to=old --out=kept.prof old.prof
expect_equal "$(cat kept.prof)" earlier "the output after a refusal"
expect_refusal 'would replace the input' profile_rebase --to=edited --out=old.prof old.prof
expect_refusal 'edited.prof.outline: does not exist' profile_rebase --to=old --out=x edited.prof
cp old.prof.outline edited.prof.outline
expect_refusal 'was written for other contents' profile_rebase --to=old --out=x edited.prof
head -c 100 old.prof.outline >cut.outline
expect_refusal 'cut.outline: ' profile_rebase --from=cut.outline --to=old --out=x old.prof
expect_refusal 'name a regular file' create_gcov --binary=old --profile=old.data --out=- --outline
mv old old_gcc

echo clang
use_clang
follows_restyling
follows_edits
expect_refusal 'was built by GCC, but the old build by clang' profile_rebase --to=old_gcc --out=x old.prof
expect_refusal 'another kind of profile' profile_rebase --from=edited.prof.outline --to=old --out=x old.prof

echo "a profile whose line ends were changed"
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' old.prof; } >crlf.prof
cp old.prof.outline crlf.prof.outline
rebase --to=old crlf.prof
cmp out.prof old.prof
profile_show --binary=old crlf.prof >shown 2>err
expect_no_match err 'other contents'

echo "one rebase after another, with hashed names"
profile_merger --use_md5 --out=old.md5 old.prof 2>err
profile_rebase --from=old --to=restyled --outline --out=step.md5 old.md5 2>err
rebase --to=old step.md5
expect_overlap out.prof old.prof '>= 0.999'
profile_show out.prof >shown
expect_no_match shown 'Mix'

echo "pseudo probes"
use_clang -fpseudo-probe-for-profiling
follows_restyling
profile edited.cc
rebase --to=edited old.prof
expect_overlap old.prof edited.prof '< 0.6'
expect_overlap out.prof edited.prof '>= 0.9'
profile_show --binary=edited --fail_under=100 out.prof >shown

echo "calling contexts"
checksum() { awk -v name="$2" '/^[^ ]/ { own = $0 ~ "^" name } own && /^ !CFG/ { print $2 }' "$1"; }
site() { awk -v callee=" $2" '$0 ~ callee && /^ [0-9]/ { print $1 + 0 }' "$1"; }
printf '[_Z3Mixj:%s @ _Z8Scramblej]:9:9\n 1: 9\n !CFGChecksum: %s\n' \
  "$(site old.prof _Z8Scramble)" "$(checksum old.prof _Z8Scramble)" >contexts.prof
rebase --from=old --to=edited contexts.prof
expect_match out.prof "^\[_Z3Mixj:$(site edited.prof _Z8Scramble) @ _Z8Scramblem\]:"
