# shellcheck shell=bash
# What fdo_optimize makes; see bench/optimize.sh. It sees only the training input, even when it
# chooses the winner. OPTIMIZE_FLAGS has more flags for it.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

# The driver's --build, run in RUN. It keeps the objects of each stage in RUN.stages/N, so that they
# can be placed with no second compilation.
build_stage() {
  if [[ -z $FDO_FLAGS ]]; then exec objcopy --strip-debug ../plain/program program; fi
  mkdir -p "$PWD.stages"
  local kept
  kept=$PWD.stages/$((100 + $(find "$PWD.stages" -name flags | wc -l)))
  # shellcheck disable=SC2086 # It holds several flags.
  compile build $FDO_FLAGS
  cp build/program program
  mkdir -p "$kept" && cp build/{*.o,objects,program} "$kept"
  echo "$FDO_FLAGS profile=${FDO_INTERCEPT_PROFILE:-}" >"$kept/flags"
}

# drive RUN FLAG...: leaves RUN/fdo, unless it is there.
drive() (
  [[ ! -e $1/fdo/report.json ]] || exit 0
  mkdir -p "$1" && cd "$1" || exit
  local more
  read -ra more <<<"${OPTIMIZE_FLAGS:-}"
  printf '%s\n' 'set -e' "$(declare -p compiler flags sources lto family program label)" \
    "$(declare -f compile build_stage)" build_stage >stage.sh
  "${runner[@]}" "$tools/fdo_optimize" --binary=program --cpu_time --recorder=software \
    --build='bash stage.sh' --train="./program ${training@Q} $repeats" \
    --test="./program ${training@Q} $(((repeats + 9) / 10))" "${more[@]}" "${@:2}" >report
)

# from_candidate VARIANT RUN JQ-CONDITION: the code of that candidate. With none, it is plain.
from_candidate() {
  local report=$2/fdo/report.json candidate name stage=plain
  [[ ! $1/program -nt $report ]] || return 0
  candidate=$(jq ".winner as \$winner | [.candidates[] | select($3)][0] // {}" "$report")
  [[ $(jq .failure <<<"$candidate") == null ]] || die "$PWD/$2: $(jq -r .failure <<<"$candidate")"
  name=$(jq -r '.name // ""' <<<"$candidate")
  rm -rf "$1" && mkdir "$1"
  if [[ $name == *bolt ]]; then
    stage=$(grep -l emit-relocs "$2".stages/*/flags | tail -1)
    bolt "$1" "${stage%/*}/program" "$2/fdo/bolt.fdata"
    return
  fi
  if [[ -n $name ]]; then stage=$(grep -lE "use=\S*/$name(\.| )|profile=\S*/$name\." "$2".stages/*/flags | sed -n 1p); fi
  sed "s|^|../${stage%/*}/|" "${stage%/*}/objects" >"$1/objects"
  cp "${stage%/*}/program" "$1"
}

from_default_run() {
  drive default.run
  from_candidate "$1" default.run "$2"
}

# shellcheck disable=SC2016 # jq sets it.
variant_optimized() { from_default_run optimized '.name == $winner'; }
variant_compiled() { from_default_run compiled '.profile and (.failure | not)'; }

variant_laid_out() {
  drive bolt.run --methods=default,bolt
  from_candidate laid_out bolt.run '.name | endswith("bolt")'
}

# One run for all, since some share a recording. Its own timing is not used.
from_clang_run() {
  [[ $family == clang ]] || return 0
  drive clang.run --methods=samples,inference,accurate,discriminators,probes,contexts --test=true \
    --test_seconds=0
  from_candidate "$1" clang.run ".name == \"$1\""
}

variant_samples() { from_clang_run samples; }
variant_inference() { from_clang_run inference; }
variant_accurate() { from_clang_run accurate; }
variant_discriminators() { from_clang_run discriminators; }
variant_probes() { from_clang_run probes; }
variant_contexts() { from_clang_run contexts; }

# A second round: the `samples` build is recorded in its turn.
variant_second_pass() {
  [[ $family == clang ]] || return 0
  variant_samples
  record samples recorder
  logged second_pass "$tools/create_llvm_prof" --binary=samples/program \
    --profile=samples/recorder.data --out=second_pass/profile
  use_sample_profile second_pass
}

variant_instrumented_bolt() {
  local use=(-fprofile-use="$PWD/counters")
  [[ ! -e instrumented_bolt/program ]] || return 0
  count_training_run counters
  mkdir -p relocatable
  if [[ $family == gcc ]]; then
    cp counters/*.gcda relocatable
    use=(-fprofile-use -fno-reorder-blocks-and-partition)
  fi
  compile relocatable "${use[@]}" -Wl,--emit-relocs
  record_and_bolt instrumented_bolt relocatable stacks
}
