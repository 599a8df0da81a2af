#!/bin/bash
# Runs a program alone and under record_branches, and prints the slowdown and how much the
# recorder's profile overlaps that of another recording. Run it from the top of the build.
#
#   bench/recorder.sh RECORDING PROGRAM [ARG...]
#
# RECORDING has branch stacks of the same work, from hardware or from --every_branch. FLAGS holds
# flags for the recorder, and ROUNDS the number of runs of each kind (default: 3), taken in turns.
# With ATTACH=1 the recorder attaches to the program. BINARY names the file to profile, if PROGRAM
# only starts it. KEEP names a directory in which to leave the profiles.
#
# The overlap is of source lines or, for a binary without debug info, of executed bytes of code.
set -euo pipefail
export LC_ALL=C

if (($# < 2)); then
  echo "usage: $0 RECORDING PROGRAM [ARG...]" >&2
  exit 1
fi
reference=$1
shift
binary=${BINARY:-$1}
read -ra flags <<<"${FLAGS:-}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
profiles=${KEEP:-$work}
mkdir -p "$profiles"

# quietly COMMAND...: shows its messages only if it fails.
quietly() { "$@" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }; }

timed() { /usr/bin/time -f %e -o "$work/time" "$@"; }

recorded() {
  if [[ -z ${ATTACH:-} ]]; then
    quietly timed ./record_branches "${flags[@]}" --out="$work/perf.data" -- "$@"
  else
    timed "$@" &
    quietly ./record_branches "${flags[@]}" --out="$work/perf.data" --pid=$!
    wait $!
  fi
}

if readelf -S "$binary" | grep debug_info >/dev/null; then
  convert() { quietly ./create_llvm_prof --binary="$binary" --profile="$1" --out="$2"; }
  overlap() { quietly ./profile_diff --locations "$1" "$2"; }
else
  convert() { rm -f "$2" && quietly ./sample_merger --binary="$binary" --profile="$1" --out="$2"; }
  overlap() { "$(dirname "$0")/recorder-overlap.sh" "$1" "$2"; }
fi

said() { sed -n "s/.*$1 \([0-9.]*\).*/\1/p" "$work/log"; }

convert "$reference" "$profiles/reference.prof"
printf '%9s %9s %9s %9s %9s %9s %9s %9s %9s\n' alone recorded slowdown reported samples \
  '99% pause' longest size overlap
for ((round = 1; round <= ${ROUNDS:-3}; ++round)); do
  timed "$@" >"$work/alone.out"
  alone=$(cat "$work/time")
  recorded "$@" >"$work/recorded.out"
  summary="$(said overhead) $(said followed) $(said within) $(said 'longest pause')"
  cmp -s "$work/alone.out" "$work/recorded.out" || echo "the program's outputs differ" >&2
  convert "$work/perf.data" "$profiles/$round.prof"
  echo "$alone $(cat "$work/time") $summary $(stat -c %s "$work/perf.data")" \
    "$(overlap "$profiles/$round.prof" "$profiles/reference.prof")" |
    awk '{ printf "%7.2f s %7.2f s %8.3fx %8.1f%% %9d %6.2f ms %6.2f ms %6.0f MB %8.1f%%\n",
           $1, $2, $1 ? $2 / $1 : 0, $3, $4, $5, $6, $7 / 1e6, 100 * $8 }'
done
