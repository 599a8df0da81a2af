#!/bin/bash
# Flags that a mode cannot use, flag files, and that no flag of a tool's --help lacks a test.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"

builds_right app "${clang[@]}" -ffunction-sections
mv out.prof plain.prof
in=(--binary=app --profile=app.data)
create_gcov "${in[@]}" --gcc_version=12 --gcov=app.afdo

echo "a flag that the mode cannot use is an error, and nothing is written"
while read -r flag command; do
  # shellcheck disable=SC2086
  expect_refusal "${flag%=*} has no effect" ${command//IN/${in[*]}} "$flag"
  [[ ! -e no && ! -s refusal.out ]] || fail "$command $flag wrote something"
done <<'END'
--outline create_llvm_prof IN --out=no --format=order
--outline create_llvm_prof IN --out=no --format=propeller
--outline create_llvm_prof IN --out=no --skip_symbolization
--outline create_llvm_prof IN --show_disassembly
--outline create_llvm_prof IN --show_disassembly_only
--use_md5 create_llvm_prof IN --out=no --format=order
--skip_symbolization create_llvm_prof IN --out=no --format=order
--show_disassembly create_llvm_prof IN --out=no --format=order
--propeller_symorder=no create_llvm_prof IN --out=no --format=order
--propeller_symorder=no create_llvm_prof IN --out=no
--linker=lld create_llvm_prof IN --out=no --format=propeller
--linker=lld create_llvm_prof IN --out=no
--compress create_llvm_prof IN --out=no
--out=no create_llvm_prof --binary=app --show_disassembly
--linker=lld generate_propeller_profiles IN --cc_profile=no --ld_profile=no2
-w=no2 create_fdata IN --out=no --format=preagg
--force create_gcda --print_flags=use
--binary=app create_gcda --print_flags=use
--top=3 profile_show app.data
--html=no profile_show app.data
--top=3 profile_show plain.prof --html=no
--top=3 profile_show plain.prof --function=work
--demangle=0 profile_show plain.prof --json
--debug_dir=. profile_show plain.prof
--source_dir=. profile_show plain.prof --binary=app
--top=3 profile_diff plain.prof plain.prof
--compare_function profile_diff plain.prof plain.prof --json
--source_dir=. profile_diff plain.prof plain.prof --html=no
END
create_llvm_prof "${in[@]}" --out=order --format=order --nooutline

echo "what the scripts of other tools pass draws a warning, and changes nothing"
for flag in --csspgo-preinliner=0 --use-offset=0 --profile-density-cutoff-hot=1 --use-md5 \
  --disassemble-functions=work --show-detailed-warning --show-mmap-events --logtostderr --v=1 \
  --propeller_inter_function_ordering --propeller_verbose_cluster_output --propeller_cfg_dump_dir=. \
  --nodemangle_symbol_names --dump_cutoff_percent=3; do
  convert "${in[@]}" "$flag"
  tr - _ <out.err >warning
  expect_match warning "warning: .*$(tr - _ <<<"${flag%=*}")"
  cmp out.prof plain.prof
done
convert "${in[@]}" --skip-symbolization --format=text --profile-summary-cold-count=0
expect_equal "$(grep -o -- '--[a-z_]* has no effect' out.err)" \
  '--profile_summary_cold_count has no effect' 'the warnings'
create_gcov "${in[@]}" --gcc_version=12 --gcov=same.afdo --cutoff_percent=50 --timings 2>err
expect_match err 'warning: --cutoff_percent has no effect'
expect_match err '[0-9] +write the profile'
cmp same.afdo app.afdo
profile_merger --out=same.prof --sparse --use_lbr plain.prof 2>err
expect_match err 'warning: --sparse has no effect'
expect_match err 'warning: --use_lbr has no effect'
cmp same.prof plain.prof

echo "a flag file means what the command line means"
cp app.data "it's #2.data"
printf '\xef\xbb\xbf%s\r\n' '# two runs' '' '  -binary app  --perfdata=app.data # the first' \
  "--profile \\" "\"it's #2.data\"" --flagfile=inner >flags
echo "-o 'a \$b'" >inner
create_llvm_prof --flagfile flags
expect_known_counts "a \$b" 2
create_llvm_prof --flagfile=flags --profile=app.data --out=later
expect_known_counts later 3
echo 'plain.prof:4 --out=merged' | profile_merger --flagfile=-
expect_known_counts merged 4
while IFS='|' read -r line message; do
  printf '%b\n' "$line" >bad
  expect_refusal "bad.*$message" create_gcov "${in[@]}" --gcov=no --flagfile=bad
done <<'END'
--gcc_verison=16|unknown flag
--jobs=many|takes a number
--gcc_version|needs a value
--gcov=two words|unexpected argument 'words'
--gcov="open|1: a quote is not closed
\n--gcov=$HOME/x|2: a flag file expands no \$
--flagfile=bad|is read twice
--gcov=bad|is a flag file
\xff\xfe-\0-\0|UTF-16
-\0-\0|is no text
END
expect_refusal 'missing: cannot open' create_gcov "${in[@]}" --gcov=no --flagfile=missing
for flag in --fromenv=gcov --tryfromenv=gcov --undefok=colour --helpxml; do
  FLAGS_gcov=no expect_refusal "${flag%=*} is not supported" create_gcov "${in[@]}" "$flag"
done
[[ ! -e no && ! -e fbdata.afdo ]] || fail 'a refused run wrote a profile'

echo "flags that no other test needs"
printf '%s\n' _Z4workv:90:1 ' 1: 90' _GLOBAL__sub_I_a.cc:10:1 ' 1: 10' >cxx.prof
for show in profile_show 'profile_diff --compare_function plain.prof'; do
  $show cxx.prof >shown
  expect_match shown 'work\(\)'
  $show --nodemangle cxx.prof >shown
  expect_match shown _Z4workv
done
profile_merger --out=- --merge_special_syms=false cxx.prof >merged
expect_match merged '^_Z4workv:90:1$'
expect_no_match merged ' 1: 10$'
# `inner` is only ever inlined.
dump_gcov app.afdo >dump
expect_match dump '^inner total'
create_gcov "${in[@]}" --gcc_version=12 --gcov=unfitted.afdo --fit_inlining=false
dump_gcov unfitted.afdo >dump
expect_no_match dump '^inner total'
# A build without the hottest function keeps little.
echo 'void often(void) {} int main(void) {}' >little.c
"${clang[@]}" little.c -o little
expect_refusal min_kept profile_rebase --from=app --to=little --out=no plain.prof
profile_rebase --from=app --to=little --out=kept --min_kept=0 plain.prof
expect_no_match kept '^work'
objcopy --only-keep-debug app app.debug
strip app -o stripped
profile_diff --binary=stripped --debug_binary=app.debug --html=page plain.prof later
expect_match page 'three calls of'

echo "every flag has a test"
# Those that the readers of recordings share are one piece of code, so any tool's test will do.
listed() { "$1" --help | sed -En 's/^  --([a-z0-9_]+).*/\1/p' | sort; }
comm -12 <(listed create_gcov) <(listed sample_merger) >shared
expect_match shared '^binary$'
mapfile -t tools < <(sed -n '/^bin_PROGRAMS/,/[^\\]$/p' "$source_dir/Makefile.am" | grep -oE '^  \w+')
for tool in "${tools[@]// /}"; do
  for flag in $(listed "$tool"); do
    uses=${tool/create_llvm_prof/create_llvm_prof|convert}
    ! grep -qx "$flag" shared || uses=.
    grep -lE "$uses" "$source_dir"/tests/*.sh | xargs -d '\n' grep -hv '^ *#' >tests
    grep -qE -- "-(no)?${flag//_/[-_]}([^-_a-z]|$)" tests || echo "$tool --$flag"
  done
done >untested
expect_equal "$(<untested)" '' 'flags that no test of their tool names'
