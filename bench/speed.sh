#!/bin/bash
# Times the converters and their rivals on one recording, in one run.
# Usage: bench/speed.sh BINARY RECORDING [PERF-SCRIPT-TEXT]
# With the text, llvm-profgen reads that, as it must for calling contexts.
# RIVALS lists the rivals to run (default: profgen perf2bolt); ROUNDS is 3 by default.
# The floor is reading the recording. Needs `make speed_floor`.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
binary=${1:?usage: bench/speed.sh BINARY RECORDING [PERF-SCRIPT-TEXT]}
recording=${2:?name a recording too}
rivals=${RIVALS-profgen perf2bolt}
profgen_input=--perfdata=$recording
[[ -z ${3:-} ]] || profgen_input=--perfscript=$3
input=(--binary="$binary" --profile="$recording")

for ((round = 0; round < ${ROUNDS:-3}; ++round)); do
  warm "$@"
  [[ $rivals != *profgen* ]] || measure llvm-profgen \
    llvm-profgen-22 --binary="$binary" "$profgen_input" --format=text --output="$work/theirs"
  [[ $rivals != *perf2bolt* ]] || measure perf2bolt \
    perf2bolt-22 -p "$recording" -o "$work/theirs.fdata" "$binary"
  warm "$@"
  for _ in 1 2 3 4 5; do
    measure create_llvm_prof "$tools/create_llvm_prof" "${input[@]}" --out="$work/ours"
    measure create_gcov "$tools/create_gcov" "${input[@]}" --gcc_version=12 --out="$work/ours.afdo"
    measure create_fdata "$tools/create_fdata" "${input[@]}" --out="$work/ours.fdata"
    measure floor "$tools/speed_floor" read "$recording"
  done
done

echo '| Tool | Median seconds | Peak MB | Times as fast as its rival |'
echo '|---|---|---|---|'
for pair in llvm-profgen: create_llvm_prof:llvm-profgen create_gcov:llvm-profgen perf2bolt: \
  create_fdata:perf2bolt floor:llvm-profgen; do
  name=${pair%:*} rival=${pair#*:} gain=''
  [[ -e $work/$name.runs ]] || continue
  [[ ! -e $work/$rival.runs ]] || gain=$(ratio "$(seconds "$rival")" "$(seconds "$name")")
  echo "| $name | $(seconds "$name") | $(megabytes "$name") | $gain |"
done
if [[ $rivals == *profgen* ]]; then
  cmp -s "$work/ours" "$work/theirs" && what='the same' || what=different
  echo "create_llvm_prof and llvm-profgen wrote $what bytes"
fi
