#!/bin/bash
# Merges many profiles with profile_merger and with llvm-profdata, checks that they agree, and prints
# time and memory. The profiles differ as those of a fleet do: each has a random part of the
# recording's functions, inlined calls and lines, with its own counts.
# Usage: bench/merge.sh BINARY RECORDING [PROFILES]
# LLVM_PROFDATA names the rival (default: llvm-profdata-22); ROUNDS is 3 by default.
# The floor is reading the profiles. Needs `make speed_floor`.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
binary=${1:?usage: bench/merge.sh BINARY RECORDING [PROFILES]}
recording=${2:?name a recording too}
profiles=${3:-200}
rival=${LLVM_PROFDATA:-llvm-profdata-22}

# vary SEED: drops a fifth of the functions and a twentieth of the other records, each with what is
# nested in it, and scales the last number of every line that stays.
vary() {
  awk -v seed="$1" 'BEGIN { srand(seed); dropped = 1e9 }
    { depth = match($0, /[^ ]/) - 1 }
    depth > dropped { next }
    { dropped = rand() < (depth == 0 ? 0.2 : 0.05) ? depth : 1e9 }
    depth == dropped { next }
    { at = match($0, /[0-9]+$/); printf "%s%.0f\n", substr($0, 1, at - 1), substr($0, at) * 2 * rand() }'
}

measure setup "$tools/create_llvm_prof" --binary="$binary" --profile="$recording" --out="$work/whole"
mkdir "$work"/{text,extbinary}
for ((i = 0; i < profiles; ++i)); do
  vary "$i" <"$work/whole" >"$work/text/$i"
  measure setup "$tools/profile_merger" --format=extbinary --out="$work/extbinary/$i" "$work/text/$i"
done

echo '| Format | Tool | Median seconds | Peak MB | Times as fast as the rival |'
echo '|---|---|---|---|---|'
for format in text extbinary; do
  inputs=("$work/$format"/*)
  rm "$work"/*.runs
  for ((round = 0; round < ${ROUNDS:-3}; ++round)); do
    warm "${inputs[@]}"
    measure llvm-profdata "$rival" merge --sample --$format -o "$work/theirs" "${inputs[@]}"
    for _ in 1 2 3 4 5; do
      measure profile_merger "$tools/profile_merger" --out="$work/ours" "${inputs[@]}"
      measure floor "$tools/speed_floor" read "${inputs[@]}"
    done
  done
  for side in ours theirs; do "$rival" merge --sample --text -o "$work/$side.text" "$work/$side"; done
  cmp "$work/ours.text" "$work/theirs.text"
  for name in llvm-profdata profile_merger floor; do
    echo "| $format | $name | $(seconds $name) | $(megabytes $name) |" \
      "$(ratio "$(seconds llvm-profdata)" "$(seconds $name)") |"
  done
done
