# shellcheck shell=bash
# What fdo_optimize makes; see bench/optimize.sh. It sees only the training input, even when it
# chooses the winner. OPTIMIZE_FLAGS has more flags for it.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

# drive RUN FLAG...: leaves RUN/fdo, unless it is there.
drive() (
  [[ ! -e $1/fdo/report.json ]] || exit 0
  mkdir -p "$1" && cd "$1" || exit
  local link=() more
  read -ra more <<<"${OPTIMIZE_FLAGS:-}"
  if $lto && [[ $family == clang ]]; then link=(-fuse-ld=lld); fi
  "${runner[@]}" "$tools/fdo_optimize" --binary=program --cpu_time --recorder=software \
    --build="${compiler[*]@Q} ${flags[*]@Q} ${link[*]} \$FDO_FLAGS ${sources[*]@Q} -lm -o program" \
    --train="./program ${training@Q} $repeats" "${more[@]}" "${@:2}" >report
)

# bolt_placements VARIANT PROFILE: has BOLT rewrite each placement, with fdo_optimize's flags.
bolt_placements() {
  cat >"$1/place" <<END
#!/bin/bash
set -e
cd ${PWD@Q}/$1
readelf -SW \$(<objects) | awk -v seed="\$1" -f ${bench@Q}/quality/placement.awk >placement.ld
${compiler[*]@Q} -fno-lto -Wl,-T,placement.ld,--emit-relocs \$(<objects) -lm -o linked
${runner[*]@Q} ${LLVM_BOLT:-llvm-bolt-22} linked -o "\$2" --data=${2@Q} --reorder-blocks=ext-tsp \\
  --reorder-functions=cdsort --split-functions --split-all-cold >bolt.log 2>&1
END
  chmod +x "$1/place"
}

# from_candidate VARIANT RUN JQ-CONDITION: compiles as that candidate was. With none, it is plain.
from_candidate() {
  local profiles=$PWD/$2/fdo candidate use
  candidate=$(jq ".winner as \$winner | [.candidates[] | select($3)][0] // {}" "$profiles/report.json")
  [[ $(jq .failure <<<"$candidate") == null ]] || die "$profiles: $(jq -r .failure <<<"$candidate")"
  mapfile -t use < <(jq -r --arg p "$profiles" '.flags[]? | sub("\\$profiles"; $p)' <<<"$candidate")
  compile_if_changed "$1" "$profiles/report.json" -- "${use[@]}"
  rm -f "$1/place"
  if [[ $(jq -r .name <<<"$candidate") == *bolt ]]; then
    bolt_placements "$1" "$profiles/bolt.fdata"
  fi
}

from_default_run() {
  drive default.run
  from_candidate "$1" default.run "$2"
}

# shellcheck disable=SC2016 # jq sets it.
variant_optimized() { from_default_run optimized '.name == $winner'; }
variant_compiled() { from_default_run compiled .profile; }
variant_laid_out() { from_default_run laid_out '.name | endswith("bolt")'; }

# One run for all, since some share a recording. Its own timing is not used.
from_clang_run() {
  [[ $family == clang ]] || return 0
  drive clang.run --methods=inference,accurate,discriminators,probes,contexts --test=true \
    --test_seconds=0
  from_candidate "$1" clang.run ".name == \"$1\""
}

variant_inference() { from_clang_run inference; }
variant_accurate() { from_clang_run accurate; }
variant_discriminators() { from_clang_run discriminators; }
variant_probes() { from_clang_run probes; }
variant_contexts() { from_clang_run contexts; }

variant_second_pass() {
  local method=samples
  if [[ $family == gcc ]]; then method=autofdo; fi
  drive passes.run --methods=$method --passes=2 --test=true --test_seconds=0
  from_candidate second_pass passes.run ".name == \"${method}2\""
}

variant_instrumented_bolt() {
  local variant=instrumented_bolt use=(-fprofile-use="$PWD/counters")
  [[ ! -e $variant/place ]] || return 0
  count_training_run
  mkdir -p $variant
  if [[ $family == gcc ]]; then
    cp counters/*.gcda $variant
    use=(-fprofile-use -fno-reorder-blocks-and-partition)
  fi
  compile $variant "${use[@]}"
  record $variant recorder
  logged $variant "$tools/create_fdata" --binary=$variant/program \
    --profile=$variant/recorder.data --out=$variant/profile
  bolt_placements $variant "$PWD/$variant/profile"
}
