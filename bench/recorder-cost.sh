#!/bin/bash
# Runs a short program in alternating turns, alone and with record_branches attached, and prints the
# slowdown with its 95% interval. Run it from the top of the build. FLAGS holds flags for the recorder.
#
#   bench/recorder-cost.sh PAIRS PROGRAM [ARG...]
set -euo pipefail
export LC_ALL=C
pairs=${1:?usage: $0 PAIRS PROGRAM [ARG...]}
shift
read -ra flags <<<"${FLAGS:-}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# turn WAY COMMAND...
turn() {
  local start=$EPOCHREALTIME
  "${@:2}" >/dev/null &
  local program=$!
  if [[ $1 == attached ]]; then
    ./record_branches "${flags[@]}" --pid=$program --out="$work/perf.data" 2>>"$work/said" &
  fi
  wait $program
  echo "$1 $start $EPOCHREALTIME"
  wait
}

for ((pair = 0; pair < pairs; ++pair)); do
  ((pair % 2)) && ways=(alone attached) || ways=(attached alone)
  for way in "${ways[@]}"; do turn "$way" "$@"; done
done | awk '
  { ratio += ($1 == "alone" ? -1 : 1) * log($3 - $2) }
  NR % 2 == 0 { ++n; sum += ratio; squares += ratio * ratio; ratio = 0 }
  END { mean = sum / n; margin = 1.96 * sqrt((squares / n - mean * mean) / (n - 1))
        printf "slowdown %.1f%%, from %.1f to %.1f%%\n", 100 * (exp(mean) - 1),
               100 * (exp(mean - margin) - 1), 100 * (exp(mean + margin) - 1) }'
sed -n 's/.*measured overhead \([0-9.]*\).*/\1/p' "$work/said" |
  awk '{ sum += $1 } END { printf "reported %.1f%%\n", sum / NR }'
