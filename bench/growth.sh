#!/bin/bash
# Whether time and memory follow the input's size, for a system-wide recording of short processes
# with 20 libraries each, plain and compressed. It takes its samples from a recording of one process.
# Usage: bench/growth.sh BINARY RECORDING     Needs `make reshape_recording`.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
binary=${1:?usage: bench/growth.sh BINARY RECORDING}

echo '| Recording | Processes | File MB | Median seconds | Peak MB |'
echo '|---|---|---|---|---|'
for kind in plain zstd; do
  for processes in 5000 50000; do
    shape=("$processes")
    [[ $kind == plain ]] || shape+=(zstd)
    "$tools/reshape_recording" "${2:?name a recording too}" "$work/perf.data" "${shape[@]}"
    for ((round = 0; round < ${ROUNDS:-5}; ++round)); do
      measure $kind$processes "$tools/create_llvm_prof" --binary="$binary" \
        --profile="$work/perf.data" --out="$work/out"
    done
    echo "| $kind | $processes | $(($(stat -c %s "$work/perf.data") >> 20)) |" \
      "$(seconds $kind$processes) | $(megabytes $kind$processes) |"
  done
done
