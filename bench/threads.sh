#!/bin/bash
# How create_llvm_prof gains from a second thread, and how much of it is serial.
# Usage: bench/threads.sh BINARY RECORDING
#
# A phase that takes W seconds of wall time and C of CPU time on two threads keeps one of them
# idle for 2W - C. That counts as serial, uneven tasks included, and so does all time outside phases.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
convert=("$tools/create_llvm_prof" --binary="${1:?usage: bench/threads.sh BINARY RECORDING}"
  --profile="${2:?name a recording too}" --out="$work/out" --timings)

warm "$@"
for ((round = 0; round < ${ROUNDS:-11}; ++round)); do
  measure one "${convert[@]}" --jobs=1
  measure two "${convert[@]}" --jobs=2
  read -r microseconds _ < <(tail -n 1 "$work/two.runs")
  awk -v all="$microseconds" '$1 ~ /^[0-9.]+$/ { wall += $1; cpu += $2
      if (2 * $1 > $2) serial += 2 * $1 - $2 }
    END { outside = all / 1000 - wall; print (serial + outside) / (cpu + outside) }' \
    "$work/two.log" >>"$work/shares"
done

sed -n '/wall ms/,$p' "$work/two.log"
echo "one thread $(seconds one) s, two $(seconds two) s: $(ratio "$(seconds one)" "$(seconds two)") times as fast"
median <"$work/shares" | awk '{ printf "serial share %.1f%%, which caps 64 cores at %.1f times\n",
  100 * $1, 1 / ($1 + (1 - $1) / 64) }'
