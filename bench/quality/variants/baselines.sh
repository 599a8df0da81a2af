# shellcheck shell=bash
# What the profiles are measured against.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

variant_plain() {
  [[ -e plain/program ]] || compile plain "${debug_flags[@]}"
}

# The plain build in other placements. Its speed-up shows the benchmark's own error.
variant_control() {
  [[ ! control/program -nt plain/program ]] || return 0
  rm -rf control && mkdir control
  sed 's|^|../plain/|' plain/objects >control/objects
  cp plain/program control
}

# count_training_run FOLDER: leaves the true counts of the training input there.
count_training_run() {
  [[ ! -e $1/done ]] || return 0
  rm -rf "$1"
  if [[ $family == gcc ]]; then
    compile "$1" -fprofile-generate -ftest-coverage
    "${runner[@]}" "$1/program" "$training" "$repeats" >/dev/null
  else
    compile "$1" -fprofile-generate="$PWD/$1"
    "${runner[@]}" "$1/program" "$training" "$repeats" >/dev/null
    "$("${compiler[@]}" -print-prog-name=llvm-profdata)" merge "$1"/*.profraw -o "$1/default.profdata"
  fi
  touch "$1/done"
}

# use_counters VARIANT FOLDER FLAG...
use_counters() {
  if [[ $family == gcc ]]; then
    mkdir -p "$1" && cp "$2"/*.gcda "$1"
    compile "$1" -fprofile-use "${@:3}"
  else
    compile "$1" -fprofile-use="$PWD/$2"
  fi
}

variant_instrumented() {
  [[ ! -e instrumented/program ]] || return 0
  count_training_run counters
  use_counters instrumented counters
}
