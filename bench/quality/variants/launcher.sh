# shellcheck shell=bash
# Builds through fdo_cc, and what the compilers make of an earlier release's profile by themselves.
# shellcheck disable=SC2030,SC2031,SC2154 # cells.sh sets these, and each build has its own compiler.

# launch VARIANT [RECORDED-VARIANT]: builds through fdo_cc, with the profile of that variant.
launch() (
  if (($# == 1)); then
    compiler=("$tools/fdo_cc" "${compiler[@]}")
    [[ -e $1/program ]] || compile "$1"
    return
  fi
  local converter=create_llvm_prof
  if [[ $family == gcc ]]; then converter=create_gcov; fi
  record "$2" recorder
  logged "$2" "$tools/$converter" --binary="$2/program" --profile="$2/recorder.data" \
    --out="$2/profile"
  compiler=("$tools/fdo_cc" --profile="$PWD/$2/profile" "${compiler[@]}")
  compile_if_changed "$1" "$2/profile" --
)

variant_fresh() {
  launch first
  launch fresh first
}

# The earlier release is recorded as it would ship: built with a profile of its own.
variant_carried() {
  (
    use_earlier_release
    launch earlier-first
    launch earlier-shipped earlier-first
    record earlier-shipped recorder
  )
  launch carried earlier-shipped
}

# Ships, records and builds again, until the fifth profile.
variant_fifth() {
  local round last=fresh
  variant_fresh
  for round in second third fourth fifth; do
    launch "$round" "$last"
    last=$round
  done
}

# as_if_edited COMMAND...: runs it with the sources at one path for both releases, as in a checkout.
# The compilers know static functions by that path.
as_if_edited() (
  local input=$training
  ln -sfn "$work/$release/$program" checkout
  describe_program "$program" "$PWD/checkout"
  training=$input
  "$@"
)

variant_old-instrumented() {
  [[ ! -e old-instrumented/program ]] || return 0
  fetch "$other_suite" earlier
  release=earlier as_if_edited count_training_run old-counters
  release=sources as_if_edited use_counters old-instrumented old-counters -w -fprofile-correction \
    -Wno-coverage-mismatch
}

# clang's own repair of a stale profile of pseudo probes.
variant_salvaged() {
  [[ $family == clang && ! -e salvaged/program ]] || return 0
  local probes=("${debug_flags[@]}" -fpseudo-probe-for-profiling)
  fetch "$other_suite" earlier
  release=earlier as_if_edited compile old-probes "${probes[@]}"
  release=earlier as_if_edited record old-probes recorder
  logged old-probes "$tools/create_llvm_prof" --binary=old-probes/program \
    --profile=old-probes/recorder.data --out=old-probes/profile
  release=sources as_if_edited compile salvaged "${probes[@]}" \
    -fprofile-sample-use="$PWD/old-probes/profile" -mllvm -salvage-stale-profile
}

# Both builds have -g and the profile of the variant `fresh`, and run at once to meet the same drift.
step_cost() {
  local TIMEFORMAT='%U %S' profile=$PWD/first/profile own
  own=(-fpseudo-probe-for-profiling -fprofile-sample-use="$profile")
  if [[ $family == gcc ]]; then own=(-fauto-profile="$profile"); fi
  { time compile own-flag -g "${own[@]}" 2>/dev/null; } 2>own.time &
  (
    compiler=("$tools/fdo_cc" --profile="$profile" "${compiler[@]}")
    { time compile launched -g 2>/dev/null; } 2>launched.time
  )
  wait $!
  echo "$(<own.time) $(<launched.time)" |
    awk -v cell="$program | $label" '{ printf "| %s | %.1f s | %.2f |\n", cell, $1 + $2, ($3 + $4) / ($1 + $2) }'
}
