# shellcheck shell=bash
# The profile of another release of a program, as it is and after profile_rebase.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

profile_earlier_release() (
  local converter=create_llvm_prof
  if [[ $family == gcc ]]; then converter=create_gcov; fi
  use_earlier_release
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
