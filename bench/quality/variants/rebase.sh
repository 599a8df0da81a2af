# shellcheck shell=bash
# The profile of the release before, as it is and after profile_rebase. That release's sources go in
# DIR/earlier/PROGRAM, laid out as those in DIR/sources/PROGRAM are.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

profile_earlier_release() (
  local converter=create_llvm_prof
  if [[ $family == gcc ]]; then converter=create_gcov; fi
  [[ -d $work/earlier/$program ]] || die "put the release before in $work/earlier/$program"
  describe_program "$program" "$work/earlier/$program"
  [[ -e earlier/program ]] || compile earlier "${debug_flags[@]}"
  record earlier stacks
  logged earlier "$tools/$converter" --binary=earlier/program --profile=earlier/stacks.data \
    --out=earlier/profile --outline
)

variant_stale() {
  profile_earlier_release
  mkdir -p stale && cp earlier/profile stale
  use_sample_profile stale
}

variant_rebased() {
  profile_earlier_release
  logged rebased "$tools/profile_rebase" --to=plain/program --out=rebased/profile earlier/profile
  use_sample_profile rebased
}
