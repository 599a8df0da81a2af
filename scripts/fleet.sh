#!/bin/bash
# Reduces many recordings to one sample file, with GNU parallel. See docs/fleet.md.
# Usage: fleet.sh BINARY OUT WORK-DIRECTORY <LIST
# Each line of LIST is HOST:PATH for a recording on another machine, or a local PATH.
set -euo pipefail
if (($# != 3)); then
  echo "usage: $0 BINARY OUT WORK-DIRECTORY <LIST" >&2
  exit 1
fi
export BINARY=$1 WORK=$3
out=$2
fan_in=${FAN_IN:-16}

# A result gets its name only when it is whole, and is not made twice, so jobs may be repeated.
reduce() {
  local result command
  result=$WORK/0/$(md5sum <<<"$1" | cut -c-32)
  if [[ ! -e $result ]]; then
    if [[ $1 == *:* && ! -e $1 ]]; then
      command=$(printf '%q ' sample_merger --binary="${REMOTE_BINARY:-$BINARY}" \
        --profile="${1#*:}" --out=-)
      ${PARALLEL_SSH:-ssh} -- "${1%%:*}" "$command" >"$result.part" </dev/null || return
    else
      sample_merger --binary="$BINARY" --profile="$1" --out=- >"$result.part" || return
    fi
    mv "$result.part" "$result"
  fi
  echo "$result"
}
export -f reduce

rm -rf "$WORK/merged"
mkdir -p "$WORK/0" "$WORK/merged"
tr -d '\r' | sed '1s/^\xef\xbb\xbf//; s/[[:blank:]]*$//; /^$/d; /^#/d' | sort -u >"$WORK/recordings"
if [[ ! -s $WORK/recordings ]]; then
  echo "$0: standard input names no recordings; give one a line" >&2
  exit 1
fi
if ! PARALLEL_SHELL=bash parallel --retries 2 reduce <"$WORK/recordings" >"$WORK/list"; then
  echo "$0: some recordings failed; fix them or take them off the list, and run this again" >&2
  exit 1
fi

# Copies of one recording give equal files. Keep one, so that no two groups overlap.
xargs -d '\n' md5sum -z <"$WORK/list" | sort -z -u -k1,1 | cut -z -c35- | tr '\0' '\n' >"$WORK/level"
for ((level = 1; $(wc -l <"$WORK/level") > fan_in; ++level)); do
  parallel -q -N "$fan_in" sample_merger --binary="$BINARY" --once \
    --out="$WORK/merged/$level.{#}" {} <"$WORK/level"
  printf '%s\n' "$WORK/merged/$level".* >"$WORK/level"
done
mapfile -t last <"$WORK/level"
sample_merger --binary="$BINARY" --once --out="$out" "${last[@]}"
