#!/bin/bash
# Merges many profiles with profile_merger and with llvm-profdata, checks that they agree, and prints
# time and memory. Run it from the top of the build. The profiles differ as those of a fleet do:
# each has a random part of the recording's functions, inlined calls and lines, with its own counts.
#
#   bench/merge.sh BINARY RECORDING [PROFILES]
#
# LLVM_PROFDATA names the rival (default: llvm-profdata-22). Each figure is the median of ROUNDS
# runs (default: 3), taken in turns.
set -euo pipefail
export LC_ALL=C

if (($# < 2)); then
  echo "usage: $0 BINARY RECORDING [PROFILES]" >&2
  exit 1
fi
profiles=${3:-200}
rounds=${ROUNDS:-3}
rival=${LLVM_PROFDATA:-llvm-profdata-22}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# quietly COMMAND...: shows its messages only if it fails.
quietly() { "$@" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }; }

# measure NAME COMMAND...: appends seconds and kilobytes to the file NAME.
measure() { quietly /usr/bin/time -f '%e %M' -a -o "$work/$1" "${@:2}"; }

# median NAME COLUMN
median() { cut -d' ' -f"$2" "$work/$1" | sort -n | sed -n "$(((rounds + 1) / 2))p"; }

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

quietly ./create_llvm_prof --binary="$1" --profile="$2" --out="$work/whole"
for ((i = 0; i < profiles; ++i)); do
  vary "$i" <"$work/whole" >"$work/$i.text"
  quietly ./profile_merger --format=extbinary --out="$work/$i.extbinary" "$work/$i.text"
done

for format in text extbinary; do
  inputs=("$work"/*."$format")
  rm -f "$work"/{ours,one,rival}
  for ((round = 0; round < rounds; ++round)); do
    measure rival "$rival" merge --sample --$format -o "$work/rival.out" "${inputs[@]}"
    measure one ./profile_merger --jobs=1 --out="$work/ours.out" "${inputs[@]}"
    measure ours ./profile_merger --out="$work/ours.out" "${inputs[@]}"
  done
  cmp <("$rival" merge --sample --text -o - "$work/ours.out") \
    <("$rival" merge --sample --text -o - "$work/rival.out")

  echo "$profiles profiles of about $(($(stat -c %s "${inputs[0]}") / 1024)) KB in $format"
  for row in "rival $rival" "ours profile_merger" "one profile_merger --jobs=1"; do
    name=${row%% *}
    awk -v label="${row#* }" -v time="$(median "$name" 1)" -v kb="$(median "$name" 2)" \
      -v rival_time="$(median rival 1)" -v rival_kb="$(median rival 2)" 'BEGIN {
        printf "  %-24s %7.2f s %7.0f MB %6.1f times as fast, in %.3f of the memory\n",
          label, time, kb / 1024, rival_time / (time > 0 ? time : 0.01), kb / rival_kb }'
  done
done
