# shellcheck shell=bash
# Sample profiles, from recordings of the plain build: -fauto-profile and -fprofile-sample-use.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

# use_sample_profile VARIANT: builds from VARIANT/profile.
use_sample_profile() {
  local profile=$PWD/$1/profile
  local use=(-fprofile-sample-use="$profile" -fdebug-info-for-profiling -gline-tables-only)
  if [[ $family == gcc ]]; then use=(-fauto-profile="$profile"); fi
  compile_if_changed "$1" "$profile" -- "${use[@]}"
}

# build_from_samples stacks|recorder|timer
build_from_samples() {
  local converter=create_llvm_prof
  if [[ $family == gcc ]]; then converter=create_gcov; fi
  record plain "$1"
  logged "$1" "$tools/$converter" --binary=plain/program --profile="plain/$1.data" --out="$1/profile"
  use_sample_profile "$1"
}

variant_stacks() { build_from_samples stacks; }
variant_recorder() { build_from_samples recorder; }
variant_timer() { build_from_samples timer; }

variant_profgen() {
  [[ $family == clang ]] || return 0
  record plain stacks
  [[ profgen/profile -nt plain/stacks.data ]] ||
    logged profgen "${LLVM_PROFGEN:-llvm-profgen-22}" --binary=plain/program \
      --perfdata=plain/stacks.data --format=text --output=profgen/profile
  use_sample_profile profgen
}
