#!/bin/bash
# Measures how much faster real programs get from each kind of profile. docs/quality.md has the
# method and the results. Run it from the top of the build.
#
#   bench/quality.sh build DIR   fetch, profile and build into DIR. A second run keeps the
#                                recordings, and rebuilds only where a profile has changed
#   bench/quality.sh time DIR    time what DIR holds and print the table; needs a quiet machine. A
#                                second run adds its rounds, unless something was rebuilt
#   bench/quality.sh table DIR   print the table again
#   bench/quality.sh work DIR    count each build's instructions and taken branches, with no noise
#   bench/quality.sh match DIR   compare GCC's profiles with the true counts, with no rebuild
#   bench/quality.sh cost DIR    the CPU time of a build through fdo_cc, against the compiler's own flag
#
# Settings, from the environment:
#   PROGRAMS         default: all eight of quality/programs.sh
#   COMPILERS        C compilers; default: gcc clang-19
#   VARIANTS         default: those of $all_variants below. A variant is a function variant_NAME in
#                    quality/variants/*.sh, which builds NAME/program
#   BRANCH_RECORDER  run as "COMMAND -o FILE -- PROGRAM ARG..."; default: perf record -b. Without
#                    branch hardware, name an emulator, or leave out the variants that need stacks
#   WORK_COUNTER     run as "COMMAND PROGRAM ARG...", and prints "INSTRUCTIONS TAKEN-BRANCHES"
#   LLVM_PROFGEN     the rival converter; default: llvm-profgen-22
#   RUNNER           a prefix for each compiler run and recording, such as nice
#   PLACEMENTS       links of each build; default: 12
#   ROUNDS           timed runs of each placement; default: 2
#   RECORDED_RUNS    how many times as long as a timed run record_branches watches; default: 40
#   CPU              the one to time on; default: the last
set -euo pipefail
export LC_ALL=C

die() {
  echo "quality.sh: $*" >&2
  exit 1
}

# shellcheck disable=SC2034 # The variants read it.
tools=$PWD
bench=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/quality/programs.sh
source "$bench/quality/programs.sh"
# shellcheck source=bench/quality/cells.sh
source "$bench/quality/cells.sh"
for file in "$bench"/quality/variants/*.sh; do
  # shellcheck source=/dev/null
  source "$file"
done
read -ra programs <<<"${PROGRAMS:-${tuning_programs[*]} ${held_out_programs[*]}}"
read -ra compilers <<<"${COMPILERS:-gcc clang-19}"
all_variants='control train instrumented gcda-stacks gcda-recorder stacks profgen recorder timer'
read -ra variants <<<"plain ${VARIANTS:-$all_variants}"
read -ra branch_recorder <<<"${BRANCH_RECORDER:-perf record -b}"
read -ra work_counter <<<"${WORK_COUNTER:-}"
read -ra runner <<<"${RUNNER:-}"
placements=${PLACEMENTS:-12}

# fetch SUITE FOLDER: puts that Debian release's sources of the program in DIR/FOLDER/PROGRAM.
fetch() (
  mkdir -p "$work/$2/$program" && cd "$work/$2/$program"
  [[ -e fetched ]] || suite=$1 "fetch_$program"
  touch fetched
)

step_build() {
  local variant
  for variant in "${variants[@]}"; do
    [[ $(type -t "variant_$variant") == function ]] || die "no variant is named $variant"
    "variant_$variant"
    [[ ! -e $variant/program ]] || place "$variant"
  done
  [[ -s expected ]] || plain/program "$timing" "$repeats" >expected
}

built_variants() {
  local variant
  [[ -s expected ]] || die "$PWD has no build; run the build step first"
  for variant in "${variants[@]}"; do
    [[ ! -e $variant/placed.$((placements - 1)) ]] || echo "$variant"
  done
}

# run_timed VARIANT PLACEMENT: leaves the output in VARIANT/out, and CPU seconds in VARIANT/time.
run_timed() {
  local TIMEFORMAT='%3U %3S'
  { time taskset -c "$cpu" "$1/placed.$2" "$timing" "$repeats" >"$1/out"; } 2>"$1/time"
}

# A shared machine's speed drifts by a third within seconds. So one placement of each variant runs
# at once on one CPU, where they take turns and meet the same drift, and times are relative to the
# geometric mean of that run.
step_time() {
  local cpu=${CPU:-$(taskset -cp $$ | grep -o '[0-9]*$')} run n variant built state
  mapfile -t built < <(built_variants)
  state=$(stat -c '%n %Y' "${built[@]/%//placed.0}")
  [[ $(cat timed 2>/dev/null) == "$state" ]] || rm -f runs
  echo "$state" >timed
  for ((run = 0; run < ${ROUNDS:-2} * placements; ++run)); do
    n=$((run % placements))
    for variant in $(shuf -e "${built[@]}"); do run_timed "$variant" "$n" & done
    wait
    for variant in "${built[@]}"; do
      cmp -s "$variant/out" expected || die "$PWD/$variant does not print what the plain build prints"
      echo "$variant $n $(<"$variant/time")"
    done | awk '{ run[NR] = $1 " " $2; time[NR] = $3 + $4; sum += log(time[NR]) }
      END { for (i = 1; i <= NR; i++) print run[i], time[i] / exp(sum / NR) }' >>runs
  done
}

step_table() {
  local half=tuning
  if [[ " ${held_out_programs[*]} " == *" $program "* ]]; then half=held-out; fi
  [[ ! -e runs ]] || sed "s/^/$half $program $label /" runs
}

step_work() {
  local variant
  ((${#work_counter[@]})) || die "set WORK_COUNTER to a command that counts a run"
  for variant in $(built_variants); do
    [[ $variant/work -nt $variant/program && -s $variant/work ]] ||
      "${runner[@]}" "${work_counter[@]}" "$variant/program" "$timing" 1 | tail -1 >"$variant/work"
    echo "$(<plain/work) $(<"$variant/work")" | awk -v cell="$program | $label | $variant" \
      '{ printf "| %s | %.3f | %.3f |\n", cell, $3 / $1, $4 / $2 }'
  done
}

# For the counters: the overlap of arc counts, and the branches whose likelier way is right. For
# -fauto-profile, whose graphs differ, only the latter.
step_match() {
  local variant
  [[ $family == gcc ]] || return 0
  for variant in "${variants[@]}"; do
    case $variant in
      gcda-*)
        count_training_run counters
        estimate_counters matched "${variant#gcda-}"
        "$tools/compare_counters" counters matched
        ;;
      stacks | recorder | timer) echo "- $(match_sample_profile "$variant")" ;;
    esac | awk -v cell="$program | $label | $variant" '{ print "|", cell, "|", $1, "|", $2, "|" }'
  done
}

# for_each_cell STEP
for_each_cell() {
  local choice
  for choice in "${compilers[@]}"; do
    for program in "${programs[@]}"; do
      if [[ $1 == build ]]; then fetch bookworm sources; fi
      describe_program "$program" "$work/sources/$program"
      select_compiler "$choice"
      mkdir -p "$work/$program/$label" && cd "$work/$program/$label"
      "step_$1"
    done
  done
}

[[ $# == 2 && $(type -t "step_$1") == function ]] || die "usage: quality.sh build|time|table|work|match|cost DIR"
mkdir -p "$2"
work=$(cd "$2" && pwd)
if [[ $1 == work ]]; then
  printf '| Program | Compiler | Variant | Instructions | Taken branches |\n|---|---|---|---|---|\n'
fi
if [[ $1 == match ]]; then
  printf '| Program | Compiler | Variant | Overlap | Branches right |\n|---|---|---|---|---|\n'
fi
[[ $1 == table ]] || for_each_cell "$1"
if [[ $1 == time || $1 == table ]]; then
  for_each_cell table | awk -v variants="${variants[*]}" -f "$bench/quality/table.awk"
fi
