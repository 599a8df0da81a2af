#!/bin/bash
# Holds what fdo_optimize leaves against instrumented PGO, on large programs with their own build
# systems. docs/quality.md has the method and the results. Run it from the top of the build, and for
# PostgreSQL not as root. A second run goes on after the last part that was finished.
#
#   bench/large.sh build DIR   fetch the sources and build them plain, instrumented and our way
#   bench/large.sh time DIR    time the builds and print the table; a second run adds its rounds
#   bench/large.sh suite DIR   run each program's own tests on the plain build and on ours
#
# Settings, from the environment:
#   PROGRAMS   default: redis cpython postgresql
#   COMPILERS  default: gcc-12 clang-19
#   ROUNDS     default: 12
set -euo pipefail
export LC_ALL=C MAKEFLAGS=${MAKEFLAGS:--j$(nproc)}

die() {
  echo "large.sh: $*" >&2
  exit 1
}

tools=$PWD
bench=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/quality/programs.sh
source "$bench/quality/programs.sh"

# large/NAME.sh runs at the top of a source tree. It takes one of these verbs:
#   package, binary     print the name of Debian's source, and the path of the program
#   configure           prepare a plain build with $CC
#   optimize COMMAND    run fdo_optimize, which is COMMAND, as a user would
#   instrument          make the program with instrumented PGO
#   time FILE           do the test's work with that build of the program, and print its CPU seconds
#   suite [TEST...]     run the program's tests, or at least these, and print each one's result
project() { "$bench/large/$program.sh" "$@"; }

# once PART FOLDER: runs part_PART there, unless it was done. Keeps its output and its CPU seconds.
once() {
  local TIMEFORMAT='%U %S'
  [[ ! -e $1.done ]] || return 0
  echo "$program with $CC: $1" >&2
  { time { (cd "$2" && "part_$1") &>"$1.log"; }; } 2>"$1.seconds"
  mv "$1.seconds" "$1.done"
}

part_sources() {
  rm -rf tree ours instrumented
  suite=bookworm unpack_source "$(project package)" --strip-components=1
  cp -a tree ours && mv tree instrumented
  mkdir -p builds
  (cd ours && project configure)
}

# Passes fdo_optimize's output on, and notes the CPU seconds that it and its commands had used before
# each step.
note_steps() {
  local line
  while IFS= read -r line; do
    echo "$line"
    [[ $line == fdo_optimize:* ]] || continue
    awk -v step="${line#*: }" -v tick="$(getconf CLK_TCK)" '{ print ($14 + $15 + $16 + $17) / tick, step }' \
      "/proc/$(pgrep -o -s 0 -x fdo_optimize)/stat" >>../steps || true
  done
}

# Looks twice a second, so it misses most runs of fdo_cc, but not the long ones.
note_peaks() {
  local pid
  while sleep 0.5; do
    for pid in $(pgrep -s 0 -x 'fdo_optimize|fdo_cc|fdo-tracer' 2>/dev/null); do
      awk '/^Name/ { name = $2 } /^VmHWM/ && name ~ /^fdo/ { print name, $2 }' "/proc/$pid/status" 2>/dev/null || true
    done
  done >../peaks
}

# All else in the tree is left plain, so the plain program needs only a link.
part_ours() {
  rm -f ../steps
  note_peaks &
  # shellcheck disable=SC2064 # It is that job.
  trap "kill $!" EXIT
  project optimize "$tools/fdo_optimize" 2>&1 | note_steps
  mv "$binary" ../builds/ours
  make
  cp "$binary" ../builds/plain
}

part_instrumented() {
  project instrument
  cp "$binary" ../builds/instrumented
}

step_build() {
  once sources .
  once ours ours
  once instrumented instrumented
  sed -n '/, built by /,/ builds it again\| is the plain build/p' ours.log
  awk '{ printf "%s: %.0f s of CPU\n", FILENAME, $1 + $2 }' {ours,instrumented}.done
  awk 'NR > 1 { printf "%s: %.0f s of CPU\n", step, $1 - before }
    { before = $1; step = substr($0, length($1) + 2) }' steps
  awk '$2 > peak[$1] { peak[$1] = $2 } END { for (name in peak) printf "%s: %d MB\n", name, peak[name] / 1024 }' peaks
}

# As in quality.sh, the builds run at once on one CPU, so that they meet the same drift.
step_time() {
  local round build builds=(plain ours instrumented) first
  touch runs && first=$(($(wc -l <runs) / ${#builds[@]}))
  CPU=$(taskset -cp $$ | grep -o '[0-9]*$')
  export CPU
  for ((round = first; round < first + ${ROUNDS:-12}; ++round)); do
    for build in $(shuf -e "${builds[@]}"); do
      cp "builds/$build" "ours/$binary.$build"
      (cd ours && project time "$PWD/$binary.$build") >"$build.time" &
    done
    for build in "${builds[@]}"; do wait -n; done
    for build in "${builds[@]}"; do echo "$build $round $(<"$build.time")"; done |
      awk '{ run[NR] = $1 " " $2; time[NR] = $3 + $4; sum += log(time[NR]) }
        END { for (i = 1; i <= NR; i++) print run[i], time[i] / exp(sum / NR) }' >>runs
  done
  sed "s/^/large $program $CC /" runs >>"$work/all-runs"
}

suite_of() { cp "../builds/$1" "$binary" && project suite "${@:2}" | sort >"../$1.results"; }
part_suite_ours() { suite_of ours; }

# CPython's tests take long, so the plain build gets only those that ours has not passed.
# shellcheck disable=SC2046 # Their names have no blanks.
part_suite_plain() { suite_of plain $(sed -n '/ passed$/!s/ .*//p' ../ours.results); }

step_suite() {
  once suite_ours ours
  [[ -s ours.results ]] || die "$PWD: no test ran; see suite_ours.log"
  once suite_plain ours
  diff <(grep -v ' passed$' plain.results) <(grep -v ' passed$' ours.results) ||
    die "$PWD: our build has other results"
  echo "$program with $CC: $(wc -l <ours.results) results, and none unlike the plain build's"
}

[[ $# == 2 && $(type -t "step_$1") == function ]] || die "usage: large.sh build|time|suite DIR"
mkdir -p "$2"
work=$(cd "$2" && pwd)
rm -f "$work/all-runs"
for CC in ${COMPILERS:-gcc-12 clang-19}; do
  export CC
  for program in ${PROGRAMS:-redis cpython postgresql}; do
    binary=$(project binary)
    mkdir -p "$work/$program-${CC##*/}" && cd "$work/$program-${CC##*/}"
    "step_$1"
  done
done
[[ $1 != time ]] || awk -v variants='instrumented ours' -f "$bench/quality/table.awk" "$work/all-runs"
