#!/bin/bash
# profile_show and profile_diff.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
source "$source_dir/tests/known_counts.sh"
need jq

cat >a.prof <<'END'
_ZN3app4workEi:750:5
 10: 50
 1: 300 _Z4leafv:100 other:200
 2: _Z4leafv:400
  1: 400
_Z4leafv:250:100
 1: 250
END
printf '_Z4leafv:30:1\n 1: 30\n_ZN3app4workEi:10:1\n 7: 10\n' >b.prof

echo "summary and detail"
profile_show a.prof >shown
expect_equal "$(sed '1,/Entries/d' shown | xargs)" \
  '65.0% 65.0% 65.0% 650 100 leaf() 75.0% 35.0% 100.0% 350 5 app::work(int)' "the hottest"
expect_equal "$(profile_show --json a.prof | jq -c '[.ranking[] | [.self_share, .total_share]]')" \
  '[[0.65,0.65],[0.35,0.75]]' "the ranking"
# A copy with attribute 4 is in its function's own profile too.
printf 'f:70:1\n 1: 30\n 2: g:40\n  1: 40\n  !Attributes: 4\ng:70:1\n 1: 70\n' | profile_show - >shown
expect_equal "$(sed '1,/Entries/d' shown | xargs)" '70.0% 70.0% 70.0% 70 1 g 70.0% 30.0% 100.0% 30 1 f' \
  "the hottest with a repeated copy"
profile_show --function='app::w' a.prof | sed -n '/^app/,$p' | tr '\n' '|' >shown
expect_equal "$(cat shown)" "app::work(int)  total 750 (75.0%), entries 5|\
  1: 300  -> other 200  -> leaf() 100|  2: inlined leaf()  total 400|    1: 400|  10: 50|" "detail"
profile_show --json --function=^_Z4leaf a.prof >shown
expect_equal "$(jq -c '[.summary.total, .functions[0].share, [.details[] | [.inlined, .total]]]' shown)" \
  '[1000,0.75,[[true,400],[false,250]]]' "JSON"
expect_refusal 'no function matches' profile_show --function=absent a.prof
expect_refusal 'not a regular expression' profile_show --function='(' a.prof
expect_refusal 'would replace the input' profile_show --html=a.prof a.prof

printf '[main:3 @ f]:30:1\n 1: 30\n !CFGChecksum: 1\n[g:1 @ f]:10:1\n 1: 10\n !CFGChecksum: 1\n' >cs.prof
profile_show --function=f cs.prof >shown
expect_match shown 'Contexts +2'
expect_match shown 'called from main:3'

echo "overlap"
profile_merger --out=a.afdo --format=gcov a.prof:3
profile_merger --out=a.md5 --use_md5 a.prof
for same in a.afdo a.md5; do
  expect_equal "$(profile_diff --locations a.prof $same)" 1.0000 "the overlap with $same"
done
expect_equal "$(profile_diff --compare_function b.prof a.md5 | tr '\n' '|')" \
  '75.0000% 65.0000% leaf()|25.0000% 35.0000% app::work(int)|0.5000|' "the comparison"
expect_equal "$(profile_diff --locations a.prof b.prof)" 0.2500 "the overlap of locations"
expect_equal "$(profile_diff --flatten --json a.prof b.prof | jq '.function_overlap * 100 | round')" \
  90 "the flattened overlap"
sed 's/Checksum: 1/Checksum: 2/' cs.prof >rebuilt.prof
profile_diff cs.prof rebuilt.prof 2>err
expect_match err 'f: checksum mismatch'

echo "is the profile stale?"
mkdir src
cp "$known" "${known%.c}.h" src
echo '// </script><!-- & <b>' >marker
sed -i '/Offset 7/r marker' src/known_counts.c
build() { "${clang[@]}" "${@:2}" src/known_counts.c "$known_main" -o "$1"; }
verdict() {
  profile_show --json --binary="$1" "$2" | jq -r '.build | [.verdict, .stale_functions[].name] | join(" ")'
}
build app
record app
convert --binary=app --profile=app.data
create_fdata --binary=app --profile=app.data --out=app.fdata
profile_merger --out=out.md5 --use_md5 out.prof
for profile in out.prof out.md5 app.fdata; do
  expect_equal "$(verdict app $profile)" fresh "$profile against its own build"
done
profile_show app.data >shown
expect_match shown 'a recording of'

echo "the page"
printf '</script><script>alert("\xff")</script>:5:1\n 1: 5\n' | profile_merger --out=odd.prof out.prof -
profile_show --binary=app --html=page.html odd.prof
expect_equal "$(grep -o '<script' page.html | wc -l)" 2 "script elements"
expect_no_match page.html '<!--|<b>|(src|href)="'
data_of() { sed -n 's/^<script id="data"[^>]*>//p' "$1"; }
data_of page.html | jq -r '.names[][0], .functions[].source[]?[1]' >texts
expect_match texts '^</script><script>alert'
expect_match texts '^// </script><!-- & <b>$'
# shellcheck disable=SC2016
line_with_320='.functions[] | . as $f | .body[] | select(.[2] == 320) | ($f.line + .[1]) as $line
  | $f.source[] | select(.[0] == $line) | .[1]'
mv src moved
profile_show --binary=app --html=page.html --source_dir=moved out.prof
data_of page.html | jq -r "$line_with_320" >texts
expect_match texts 'Offset 7'
mv moved src

echo "edits"
sed -i '1i // Lines above a function move no offset.' src/known_counts.c
build commented
expect_equal "$(verdict commented out.prof)" fresh "after a comment above"
sed -i '/void work/a\  sink = 0;' src/known_counts.c
build shifted
expect_equal "$(verdict shifted out.prof)" 'stale work' "after a line inside"
expect_equal "$(verdict shifted app.fdata)" 'stale work' ".fdata after a line inside"
build renamed -Doften=frequently
profile_show --binary=renamed out.prof >shown
expect_match shown 'often is not in the build'

echo "pseudo probes"
build probed -fpseudo-probe-for-profiling
"${clang[@]}" -fpseudo-probe-for-profiling -S -emit-llvm src/known_counts.c -o probed.ll
checksum=$(sed -n 's/.*, i64 \([0-9]*\), !"often"}$/\1/p' probed.ll)
printf 'often:90:1\n 1: 90\n !CFGChecksum: %s\nwork:10:1\n 1: 10\n !CFGChecksum: 1\n' "$checksum" >probes.prof
expect_equal "$(verdict probed probes.prof)" 'partly stale work' "a probe profile"
expect_refusal 'has no pseudo probes' profile_show --binary=app probes.prof
