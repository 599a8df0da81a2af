#!/bin/bash
# Times create_llvm_prof on compressed input, beside the same input plain and beside inflating alone.
# Usage: bench/compressed.sh debug STRIPPED-BINARY COMPRESSED-DEBUG-FILE RECORDING
#        bench/compressed.sh recording BINARY RECORDING
# The recording is of one process and not compressed. Needs `make speed_floor reshape_recording`.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
convert=("$tools/create_llvm_prof" --binary="${2:?see the usage at the top of $0}")

case $1 in
  debug)
    objcopy --decompress-debug-sections "$3" "$work/debug"
    plain=(--debug_binary="$work/debug" --profile="${4:?name a recording too}")
    packed=(--debug_binary="$3" --profile="$4")
    floor=("$tools/speed_floor" inflate "$3")
    ;;
  recording)
    "$tools/reshape_recording" "${3:?name a recording too}" "$work/packed.data" zstd
    # As perf compresses: at level 1, and with no checksum. --test writes nothing.
    zstd -q -1 --no-check "$3" -o "$work/whole.zst"
    plain=(--profile="$3")
    packed=(--profile="$work/packed.data")
    floor=(zstd -q --test "$work/whole.zst")
    ;;
  *) echo "$0: give debug or recording, not '$1'" >&2 && exit 1 ;;
esac

warm "${@:2}"
for ((round = 0; round < ${ROUNDS:-7}; ++round)); do
  measure plain "${convert[@]}" "${plain[@]}" --out="$work/from-plain"
  measure compressed "${convert[@]}" "${packed[@]}" --out="$work/from-compressed"
  measure inflating "${floor[@]}"
done
cmp "$work/from-plain" "$work/from-compressed"

echo '| Run | Median seconds | Peak MB | Times as long as inflating |'
echo '|---|---|---|---|'
for name in plain compressed inflating; do
  echo "| $name | $(seconds $name) | $(megabytes $name) |" \
    "$(ratio "$(seconds $name)" "$(seconds inflating)") |"
done
