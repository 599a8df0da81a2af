# shellcheck shell=bash
# GCC's own counters, estimated by create_gcda from recordings of its training build.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

variant_train() {
  [[ $family == gcc && ! -e train/program ]] || return 0
  rm -rf train
  # shellcheck disable=SC2046 # It prints several flags.
  compile train $("$tools/create_gcda" --print_flags=train)
}

# estimate_counters VARIANT stacks|recorder|timer: leaves VARIANT/*.gcda.
estimate_counters() {
  variant_train
  record train "$2"
  logged "$1" "$tools/create_gcda" --binary=train/program --profile="train/$2.data" train
  mv train/*.gcda "$1"
}

# build_from_counters stacks|recorder|timer
build_from_counters() {
  [[ $family == gcc ]] || return 0
  estimate_counters "gcda-$1" "$1"
  # shellcheck disable=SC2046 # It prints several flags.
  compile_if_changed "gcda-$1" "gcda-$1"/*.gcda -- \
    $("$tools/create_gcda" --print_flags=use) -Werror=missing-profile -Werror=coverage-mismatch
}

variant_gcda-stacks() { build_from_counters stacks; }
variant_gcda-recorder() { build_from_counters recorder; }
variant_gcda-timer() { build_from_counters timer; }
