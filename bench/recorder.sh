#!/bin/bash
# Runs a program alone and under record_branches, and prints the slowdown and how much the
# recorder's profile overlaps that of another recording. Run it from the top of the build.
#
#   bench/recorder.sh RECORDING PROGRAM [ARG...]
#
# RECORDING has branch stacks of the same work, from hardware or from --every_branch. FLAGS holds
# flags for the recorder, and ROUNDS the number of runs of each kind (default: 3), taken in turns.
# KEEP names a directory in which to leave the profiles.
set -euo pipefail
export LC_ALL=C

if (($# < 2)); then
  echo "usage: $0 RECORDING PROGRAM [ARG...]" >&2
  exit 1
fi
reference=$1
shift
read -ra flags <<<"${FLAGS:-}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
profiles=${KEEP:-$work}
mkdir -p "$profiles"

# quietly COMMAND...: shows its messages only if it fails.
quietly() { "$@" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }; }

# seconds OUTPUT COMMAND...
seconds() {
  quietly /usr/bin/time -f %e -o "$work/time" "${@:2}" >"$1"
  cat "$work/time"
}

quietly ./create_llvm_prof --binary="$1" --profile="$reference" --out="$profiles/reference.prof"
printf '%9s %9s %9s %9s %9s %9s\n' alone recorded slowdown samples size overlap
for ((round = 1; round <= ${ROUNDS:-3}; ++round)); do
  alone=$(seconds "$work/alone.out" "$@")
  recorded=$(seconds "$work/recorded.out" ./record_branches "${flags[@]}" --out="$work/perf.data" -- "$@")
  samples=$(sed -n 's/.*followed \([0-9]*\) sample.*/\1/p' "$work/log")
  cmp -s "$work/alone.out" "$work/recorded.out" || echo "the program's outputs differ" >&2
  quietly ./create_llvm_prof --binary="$1" --profile="$work/perf.data" --out="$profiles/$round.prof"
  overlap=$(quietly ./profile_diff --locations "$profiles/$round.prof" "$profiles/reference.prof")
  echo "$alone $recorded ${samples:-0} $(stat -c %s "$work/perf.data") $overlap" |
    awk '{ printf "%7.2f s %7.2f s %8.2fx %9d %6.0f MB %8.1f%%\n",
           $1, $2, $1 ? $2 / $1 : 0, $3, $4 / 1e6, 100 * $5 }'
done
