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

# convert_samples stacks|recorder|timer: leaves KIND/profile.
convert_samples() {
  local converter=create_llvm_prof
  if [[ $family == gcc ]]; then converter=create_gcov; fi
  record plain "$1"
  logged "$1" "$tools/$converter" --binary=plain/program --profile="plain/$1.data" --out="$1/profile"
}

build_from_samples() {
  convert_samples "$1"
  use_sample_profile "$1"
}

# dump_profile DIRECTORY PASS FLAG...: with -flto, compiling stops soon after the profile is read.
dump_profile() (
  cd "$1" || exit
  for source in "${sources[@]}"; do
    "${compiler[@]}" "${flags[@]}" -w -flto "-fdump-ipa-$2-details-blocks-lineno" "${@:3}" -c "$source"
  done
)

# Prints the share of executed branches that -fauto-profile leads GCC to expect the right way.
match_sample_profile() {
  count_training_run counters
  convert_samples "$1"
  if [[ ! dumps/done -nt counters/done ]]; then
    mkdir -p dumps && cp counters/*.gcda dumps
    dump_profile dumps profile -fprofile-use
    touch dumps/done
  fi
  dump_profile dumps afdo -fauto-profile="$PWD/$1/profile"
  awk -f "$bench/quality/directions.awk" dumps/*i.profile dumps/*i.afdo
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
