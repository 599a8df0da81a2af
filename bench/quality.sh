#!/bin/bash
# Measures how much faster real programs get from each kind of profile. docs/quality.md has the
# method and the results. Run it from the top of the build.
#
#   bench/quality.sh build DIR   fetch, profile and build into DIR. A second run keeps the
#                                recordings, and rebuilds only where a profile has changed
#   bench/quality.sh time DIR    time what DIR holds and print a table; needs a quiet machine
#
# Settings, from the environment:
#   PROGRAMS         default: sqlite duktape json
#   COMPILERS        C compilers; default: gcc clang-19
#   VARIANTS         default: instrumented stacks profgen recorder timer
#   BRANCH_RECORDER  run as "COMMAND -o FILE -- PROGRAM ARG..."; default: perf record -b. Without
#                    branch hardware, name an emulator, or leave stacks and profgen out of VARIANTS.
#   LLVM_PROFGEN     the rival converter; default: llvm-profgen-22
#   ROUNDS           timed runs of each build; default: 21
set -euo pipefail
export LC_ALL=C

die() {
  echo "quality.sh: $*" >&2
  exit 1
}

tools=$PWD
bench=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/quality/programs.sh
source "$bench/quality/programs.sh"
read -ra programs <<<"${PROGRAMS:-sqlite duktape json}"
read -ra compilers <<<"${COMPILERS:-gcc clang-19}"
read -ra variants <<<"${VARIANTS:-instrumented stacks profgen recorder timer}"
read -ra branch_recorder <<<"${BRANCH_RECORDER:-perf record -b}"
all_variants=(plain instrumented stacks profgen recorder timer)
repeats=3 # Of the timed input in one run.

# select_compiler C-COMPILER: sets family, label and the command `compiler` for $language.
select_compiler() {
  local directory name=${1##*/}
  directory=${1%"$name"}
  family=gcc
  if [[ $name == *clang* ]]; then family=clang; fi
  label=$family-$("$1" -dumpversion | cut -d. -f1)
  if [[ $language == c++ ]]; then name=${name/clang/clang++} name=${name/gcc/g++}; fi
  compiler=("$directory$name" -O2 -w)
  # Debug info does not change the code, and only the profiled build needs it.
  debug_flags=(-g)
  if [[ $family == clang ]]; then debug_flags+=(-fdebug-info-for-profiling); fi
}

# compile VARIANT FLAG...
compile() {
  echo "building $program with $label: $1" >&2
  "${compiler[@]}" "${@:2}" "${inputs[@]}" -o "$1.new"
  mv "$1.new" "$1"
}

# GCC names its counter files after the output, so both builds have the same one.
build_instrumented() {
  [[ ! -e instrumented ]] || return 0
  rm -rf counters
  compile instrumented -fprofile-generate="$PWD/counters"
  mv instrumented counting
  ./counting "${training[@]}" 3 >/dev/null
  if [[ $family == clang ]]; then
    "$("${compiler[0]}" -print-prog-name=llvm-profdata)" merge counters -o counters/default.profdata
  fi
  compile instrumented -fprofile-use="$PWD/counters"
}

# record KIND: leaves KIND.data, from the plain build on the training input.
record() {
  [[ ! -e $1.data ]] || return 0
  local run=(-- "$PWD/plain" "${training[@]}")
  case $1 in
    stacks) "${branch_recorder[@]}" -o new.data "${run[@]}" 3 ||
      die "cannot record branch stacks; set BRANCH_RECORDER, or leave them out of VARIANTS" ;;
    recorder) "$tools/record_branches" --out=new.data "${run[@]}" 100 ;;
    timer) perf record -q -N -e cpu-clock:u -o new.data "${run[@]}" 30 ;;
  esac >/dev/null
  mv new.data "$1.data"
}

build_sampled() {
  local variant=$1 recording=${1/profgen/stacks} convert use=(-fauto-profile="$1.profile")
  convert=("$tools/create_gcov" --profile="$recording.data" --out=new.profile)
  if [[ $family == clang ]]; then
    convert[0]=$tools/create_llvm_prof
    use=(-fprofile-sample-use="$variant.profile" -fdebug-info-for-profiling -gline-tables-only)
  fi
  if [[ $variant == profgen ]]; then
    [[ $family == clang ]] || return 0
    convert=("${LLVM_PROFGEN:-llvm-profgen-22}" --perfdata=stacks.data --format=text
      --output=new.profile)
  fi
  record "$recording"
  "${convert[@]}" --binary=plain 2>"$variant.log" || die "$(cat "$variant.log")"
  if [[ -e $variant ]] && cmp -s new.profile "$variant.profile"; then return; fi
  rm -f "$variant"
  mv new.profile "$variant.profile"
  compile "$variant" "${use[@]}"
}

build() {
  local sources=$work/sources/$program choice variant
  describe_program "$program" "$sources"
  mkdir -p "$sources" && cd "$sources"
  [[ -e fetched ]] || "fetch_$program"
  touch fetched
  for choice in "${compilers[@]}"; do
    select_compiler "$choice"
    mkdir -p "$work/$program/$label" && cd "$work/$program/$label"
    [[ -e plain ]] || compile plain "${debug_flags[@]}"
    ./plain "${timing[@]}" "$repeats" >expected
    for variant in "${variants[@]}"; do
      case $variant in
        plain) ;;
        instrumented) build_instrumented ;;
        stacks | profgen | recorder | timer) build_sampled "$variant" ;;
        *) die "no variant is named $variant; choose from ${all_variants[*]}" ;;
      esac
    done
  done
}

# run_timed VARIANT CPU: leaves its output in VARIANT.out, and its CPU seconds in VARIANT.time.
run_timed() {
  local TIMEFORMAT='%3U %3S'
  { time taskset -c "$2" "./$1" "${timing[@]}" "$repeats" >"$1.out"; } 2>"$1.time"
}

# Prints "VARIANT SPEED-UP" for each run. A shared machine's speed drifts by a third within seconds,
# so a round runs all builds at once on one CPU, where they take turns and meet the same drift.
run_rounds() {
  local round variant cpu built=()
  cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
  for variant in "${all_variants[@]}"; do [[ ! -e $variant ]] || built+=("$variant"); done
  for ((round = 0; round < ${ROUNDS:-21}; ++round)); do
    for variant in $(shuf -e "${built[@]}"); do run_timed "$variant" "$cpu" & done
    wait
    for variant in "${built[@]}"; do
      cmp -s "$variant.out" expected || die "$PWD/$variant does not print what the plain build prints"
      echo "$variant $(<plain.time) $(<"$variant.time")"
    done
  done | awk '{ print $1, ($2 + $3) / ($4 + $5) }'
}

# The median of the numbers on standard input, with their quartiles.
median_and_quartiles() {
  sort -g | awk '{ x[NR] = $1 } END {
    q = int((NR + 3) / 4)
    if (NR) printf "%.3f (%.2f-%.2f)", x[int((NR + 1) / 2)], x[q], x[NR + 1 - q]
  }'
}

time_builds() {
  local directory variant row
  describe_program "$program" "$work/sources/$program"
  for directory in "$work/$program"/*/; do
    [[ -e $directory/expected ]] || die "$work has no build of $program; run the build step first"
    cd "$directory"
    run_rounds >speedups
    row="| $program | $(basename "$directory") |"
    for variant in "${all_variants[@]:1}"; do
      row+=" $(awk -v v="$variant" '$1 == v { print $2 }' speedups | median_and_quartiles) |"
    done
    echo "$row"
  done
}

[[ $# == 2 && ($1 == build || $1 == time) ]] || die "usage: quality.sh build|time DIR"
mkdir -p "$2"
work=$(cd "$2" && pwd)
if [[ $1 == time ]]; then
  echo "| Program | Compiler | Instrumented | Branch stacks | llvm-profgen | record_branches | Timer samples |"
  echo "|---|---|---|---|---|---|---|"
fi
for program in "${programs[@]}"; do
  if [[ $1 == build ]]; then build; else time_builds; fi
done
