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

# Leaves the true counts of the training input in counters/.
count_training_run() {
  [[ ! -e counters/done ]] || return 0
  rm -rf counters
  if [[ $family == gcc ]]; then
    compile counters -fprofile-generate -ftest-coverage
    "${runner[@]}" counters/program "$training" "$repeats" >/dev/null
  else
    compile counters -fprofile-generate="$PWD/counters"
    "${runner[@]}" counters/program "$training" "$repeats" >/dev/null
    "$("${compiler[@]}" -print-prog-name=llvm-profdata)" merge counters/*.profraw \
      -o counters/default.profdata
  fi
  touch counters/done
}

variant_instrumented() {
  [[ ! -e instrumented/program ]] || return 0
  count_training_run
  if [[ $family == gcc ]]; then
    mkdir -p instrumented && cp counters/*.gcda instrumented
    compile instrumented -fprofile-use
  else
    compile instrumented -fprofile-use="$PWD/counters"
  fi
}
