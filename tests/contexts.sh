#!/bin/bash
# Calling contexts and pseudo probes, against a program's known calls, llvm-profgen and clang.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/contexts_lib.sh
. "$source_dir/tests/contexts_lib.sh"
need llvm-profgen-19 llvm-profdata-19 perf objcopy strip record_branches

# Each context of out.prof, without call sites and name suffixes, and then its head count.
heads() {
  sed -En 's/_ZL4leftv?\.__uniq\.[0-9]+/left/g; s/:[0-9.]+ @//g; s/^\[(.*)\]:[0-9]+:/\1 /p' out.prof |
    sort
}

# expect_heads REGEX: the contexts that match are exactly those on standard input.
expect_heads() { diff <(heads | grep -E "$1") <(sort) || fail "contexts that match '$1' differ"; }

expect_known_contexts() {
  expect_heads leaf <<'END'
main left leaf 30
main right inlined leaf 50
main tail leaf 70
main walk walk leaf 11
compare leaf 51
main search leaf 17
main split leaf 23
END
  expect_heads '(walk|ping|pong|compare) [0-9]' <<'END'
main walk 11
main walk walk 44
main ping 13
main ping pong 13
main ping pong ping 39
main ping pong ping pong 26
compare 51
END
}

probes=-fpseudo-probe-for-profiling
build_and_record probed $probes -no-pie
build_and_record lined -fdebug-info-for-profiling -no-pie
build_and_record probed_pie $probes -fPIE -pie
build_and_record lined_pie -fdebug-info-for-profiling -fPIE -pie
build_and_record probed_split $probes -mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=-1
nm probed_split >symbols
expect_match symbols split.cold
build_and_record lined_split -fdebug-info-for-profiling -fbasic-block-sections=all
for name in probed lined probed_pie lined_pie probed_split lined_split; do
  echo "contexts of $name"
  convert --binary=$name --profile=$name.data "${every_context[@]}"
  expect_known_contexts
  expect_no_match out.prof '__part|\.cold'
  cp out.prof $name.prof
  convert --binary=$name --profile=$name.data "${every_context[@]}" --jobs=1
  cmp out.prof $name.prof

  echo "through the unsymbolized form"
  create_llvm_prof --binary=$name --perfdata=$name.data --skip-symbolization --output=$name.raw
  convert --binary=$name --unsymbolized-profile=$name.raw "${every_context[@]}"
  cmp out.prof $name.prof
done
expect_match probed.prof '^\[main:[0-9]+ @ _ZL4leftv?\.__uniq\.[0-9]+\]'
expect_no_match lined.prof CFGChecksum
convert --binary=probed --profile=probed.raw "${every_context[@]}"
cmp out.prof probed.prof

all=(--binary=probed --profile=probed.data "${every_context[@]}")
convert "${all[@]}" --use_dwarf_correlation
expect_known_contexts
expect_no_match out.prof CFGChecksum
convert "${all[@]}" --compress_recursion=0
expect_heads 'walk leaf' <<<'main walk walk walk walk walk leaf 11'
convert "${all[@]}" --compress_recursion=1
expect_heads 'walk leaf|(pong.*){3}ping' <<<$'main walk walk leaf 11\nmain ping pong ping pong ping pong ping 13'
convert "${all[@]}" --infer_missing_frames=0
expect_heads '^main (tail )?leaf' <<<'main leaf 70'
convert "${all[@]}" --max_search_depth=0
expect_heads '^main (tail )?leaf' <<<'main leaf 70'
convert "${all[@]}" --csprof_max_unsymbolized_context_depth=1
expect_heads 'inlined leaf' <<<'right inlined leaf 50'
convert "${all[@]}" --csprof_max_context_depth=0
expect_heads leaf <<<'leaf 252'
convert "${all[@]}" --csprof_merge_cold_context --profile_summary_hot_count=40
expect_heads leaf <<<$'leaf 81\nmain right inlined leaf 50\nmain tail leaf 70\ncompare leaf 51'
convert "${all[@]}" --trim_cold_profile --profile_summary_hot_count=60
expect_heads leaf <<<'main tail leaf 70'

echo "the pre-inliner's limits"
# inlined FLAG...: which of two calls it inlines. The second was inlined in the recorded build.
inlined() {
  convert --binary=probed --profile=probed.data --gen_cs_nested_profile=0 "$@"
  heads | sed -En 's/^(main )?(left leaf|right inlined) [0-9]+$/\2/p' | paste -sd,
}
every='left leaf,right inlined'
hot=(--profile_summary_cold_count=0)
cold=(--profile_summary_cutoff_cold=10000)
expect_equal "$(inlined "${hot[@]}")" "$every" 'hot calls'
expect_equal "$(inlined "${cold[@]}")" '' 'cold calls'
expect_equal "$(inlined "${cold[@]}" --sample_profile_cold_inline_threshold=100)" "$every" 'small ones'
# Each of them has under 5 probes, but more bytes.
expect_equal "$(inlined "${cold[@]}" --sample_profile_cold_inline_threshold=5)" '' 'sizes in bytes'
expect_equal "$(inlined "${cold[@]}" --sample_profile_cold_inline_threshold=5 \
  --use_context_cost_for_preinliner=0)" "$every" 'sizes in probes'
hot+=(--sample_profile_hot_inline_threshold=0)
expect_equal "$(inlined "${hot[@]}")" 'right inlined' 'what was inlined before'
hot+=(--csspgo_preinliner_multiplier_for_previous_inlining=1)
expect_equal "$(inlined "${hot[@]}")" '' 'no favour for that'
hot=(--profile_summary_cold_count=0 --sample_profile_inline_limit_min=1)
expect_equal "$(inlined "${hot[@]}" --sample_profile_inline_growth_limit=100)" "$every" 'room to grow'
expect_equal "$(inlined "${hot[@]}" --sample_profile_inline_growth_limit=1)" '' 'no room'

echo "two binaries in one run, and recordings with and without chains"
convert --binary=probed --binary=probed_pie --profile=probed.data --profile=probed_pie.data \
  "${every_context[@]}"
expect_heads 'tail leaf' <<<'main tail leaf 140'
record_branches --every_branch --out=flat.data -- ./probed 2>/dev/null
convert "${all[@]}" --profile=flat.data
expect_heads '^(main )?tail leaf' <<<$'main tail leaf 70'
expect_heads '^leaf' <<<'leaf 252'

echo "without contexts"
convert --binary=probed --profile=flat.data
mv out.prof flat.prof
expect_match flat.prof '^leaf:252:252$'
convert --binary=probed --profile=probed.data --ignore_stack_samples
cmp out.prof flat.prof
# `leaf` has one probe, and no function is denser.
convert --binary=probed --profile=flat.data --show_density --profile_density_cutoff_hot=1
expect_match out.err 'density >= 252.0 '
expect_no_match out.err 'would be better'
convert --binary=probed --profile=flat.data --profile_density_cutoff_hot=1 --profile_density_threshold=504
expect_match out.err 'better with 2.0 times as many'

echo "against llvm-profgen"
script_with_addresses probed >probed.txt
while read -ra flags; do
  echo "flags: ${flags[*]}"
  convert --binary=probed --perfscript=probed.txt "${flags[@]}"
  llvm-profgen-19 --binary=probed --perfscript=probed.txt --format=text --output=theirs.prof \
    "${flags[@]}" 2>/dev/null
  # Which merged context lends a profile its attribute "was inlined" is arbitrary there.
  diff <(grep -v 'Attributes: 1' out.prof) <(grep -v 'Attributes: 1' theirs.prof)
done <<'FLAGS'
--csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0
--csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0 --csprof-max-context-depth=1
--csspgo-preinliner=0 --gen-cs-nested-profile=0 --profile-summary-hot-count=60 --csprof-max-cold-context-depth=2
--csspgo-preinliner=0 --profile-summary-hot-count=60 --trim-cold-profile
--profile-summary-cold-count=0
--profile-summary-cold-count=20 --gen-cs-nested-profile=0
--profile-summary-cold-count=0 --sample-profile-inline-limit-min=1 --sample-profile-inline-limit-max=1
--csspgo-replay-preinline
--csspgo-preinliner=0 --gen-cs-nested-profile=0 --profile-summary-cutoff-hot=500000
--csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0 --update-total-samples
FLAGS

echo "clang inlines what the pre-inliner chose, and finds no mismatch"
for format in text extbinary; do
  convert --binary=probed --profile=probed.data --format=$format --profile_summary_cold_count=0
  "${framed[@]}" $probes -fprofile-sample-use=out.prof -Werror -Dnoinline= -S -emit-llvm "$program" \
    -Rpass=sample-profile-inline -mllvm -report-profile-staleness -o app.ll 2>remarks
  expect_match remarks "'right' inlined into 'main'"
  expect_match remarks "^\(0/[1-9][0-9]*\) of functions' profile are invalid"
done
llvm-profdata-19 show --sample --show-sec-info-only out.prof >shown
expect_match shown preInlined
expect_match shown probe

build_and_record misplaced $probes -fbasic-block-sections=all
convert --binary=misplaced --profile=misplaced.data
expect_match out.err 'split functions in the wrong part'

echo "probes need no debug info, but do need descriptors"
strip --strip-debug probed -o bare
convert --binary=bare --profile=probed.data "${every_context[@]}"
cmp out.prof probed.prof
convert --binary=bare --profile=probed.data
expect_match out.err 'measures functions in probes'
objcopy --dump-section .pseudo_probe_desc=names probed copy
tail -c +22 names >fewer # The first descriptor is that of `leaf`: 17 bytes and the name.
objcopy --update-section .pseudo_probe_desc=fewer probed nameless
convert --binary=nameless --profile=probed.data "${every_context[@]}"
expect_match out.err 'left out 1 function with probes but no descriptor'
expect_heads 'leaf|tail' <<<'main tail 70'

refused() { expect_refusal "$1" create_llvm_prof --out=refused.prof "${@:2}"; }
objcopy --remove-section .pseudo_probe_desc probed nameless
refused 'none of the sampled code has pseudo probes' --binary=nameless --profile=probed.data
objcopy --update-section .pseudo_probe=names probed damaged
refused 'damaged: pseudo probes' --binary=damaged --profile=probed.data
refused 'has pseudo probes but lined_pie has none' --binary=probed,lined_pie \
  --profile=probed.data,lined_pie.data
refused 'cannot hold calling contexts' --binary=probed --profile=probed.data --format=binary
refused 'from 0 up' --binary=probed --profile=probed.data --compress_recursion=-2
head -n 9 lined.raw | sed '$s/$/x/' >cut.raw
refused 'cut.raw:9: expected' --binary=lined --unsymbolized_profile=cut.raw
expect_refusal 'unsymbolized_profile' sample_merger --binary=lined --profile=lined.raw --out=x
[[ ! -e refused.prof ]]
