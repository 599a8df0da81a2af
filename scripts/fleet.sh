#!/bin/bash
# Reduces many recordings to one sample file, with GNU parallel. See docs/fleet.md.
# Usage: fleet.sh BINARY OUT WORK-DIRECTORY <LIST
# Each line of LIST is HOST:PATH for a recording on another machine, or a local PATH.
#
# parallel expands what looks like {} or {= Perl =}, and the user's settings change what it prints.
# So it sees only the numbers of jobs. Each job finds its input in a file and leaves a file.
set -euo pipefail
stop() {
  echo "$0: $*" >&2
  exit 1
}
if (($# != 3)) || [[ -z $3 ]]; then
  echo "usage: $0 BINARY OUT WORK-DIRECTORY <LIST" >&2
  exit 1
fi
out=$2
fan_in=${FAN_IN:-16}
if [[ ! $fan_in =~ ^[1-9][0-9]{0,8}$ || $fan_in == 1 ]]; then
  stop "FAN_IN is '$fan_in'; give a number from 2 up"
fi
export FLEET_BINARY=$1 FLEET_HOME=$PWD FLEET_WORK=$3 FLEET_JOBS FLEET_BUILD
FLEET_BUILD=$(md5sum <"$1") || stop "cannot read the binary $1"
[[ $FLEET_WORK == /* ]] || FLEET_WORK=$PWD/$FLEET_WORK

# For any POSIX shell on the other machine.
quoted() { printf "'%s' " "${@//\'/\'\\\'\'}"; }

# on HOST COMMAND...: runs it there, or here if HOST is empty.
on() {
  if [[ -z $1 ]]; then "${@:2}"; else ${PARALLEL_SSH:-ssh} -- "$1" "$(quoted "${@:2}")"; fi </dev/null
}

# A result gets its name only when it is whole, so jobs may be repeated. It is made again only if
# the recording is still there and has another stamp: its inode, size and time of last change.
reduce() {
  local recording host='' path binary=$FLEET_BINARY result stamp
  IFS= read -r recording <"$1"
  path=$recording
  if [[ $recording == *:* && ! -e $recording ]]; then
    host=${recording%%:*} path=${recording#*:} binary=${REMOTE_BINARY:-$binary}
  fi
  result=$FLEET_WORK/0/$(md5sum <<<"$FLEET_BUILD $recording" | cut -c-32)
  # shellcheck disable=SC2016
  stamp=$(on "$host" sh -c 'stat -Lc "%i %s %z" -- "$0" "$0"/* 2>/dev/null; :' "$path") || return
  if [[ ! -s $result.stamp || ! -e $result || (-n $stamp && $stamp != "$(<"$result.stamp")") ]]; then
    rm -f "$result.stamp"
    on "$host" sample_merger --binary="$binary" --profile="$path" --out=- >"$2.part" || return
    if ! grep -q '^#! end' "$2.part"; then
      echo "$recording: the samples are cut off" >&2
      return 1
    fi
    mv "$2.part" "$result" && printf %s "$stamp" >"$result.stamp" || return
  fi
  ln -sf "$result" "$2"
}

merge() {
  local inputs
  mapfile -t inputs <"$1"
  sample_merger --binary="$FLEET_BINARY" --once --out="$2" "${inputs[@]/#/"$FLEET_JOBS/"}"
}

# fleet_job FUNCTION LEVEL NUMBER...
fleet_job() {
  local number
  cd "$FLEET_HOME" || return
  for number in "${@:3}"; do
    "$1" "$FLEET_JOBS/$2/job.$number" "$FLEET_JOBS/$2/result.$number" || return
  done
}
export -f quoted on reduce merge fleet_job

# run_level FUNCTION LEVEL LINES: one job for every so many lines of the file `list`, which then
# lists the results.
run_level() {
  local number
  mkdir "$2"
  split -l "$3" -a 9 -d list "$2/job."
  find "$2" -name 'job.*' | cut -d. -f2 | sort >numbers
  (cd "$FLEET_HOME" && PARALLEL_SHELL=bash parallel --retries 2 fleet_job "$1" "$2") <numbers >&2 ||
    return
  while read -r number; do
    [[ -e $2/result.$number ]] ||
      stop "parallel left out a job; remove what makes it do so from PARALLEL or its config file"
    echo "$2/result.$number"
  done <numbers >list
}

mkdir -p "$FLEET_WORK/0"
FLEET_JOBS=$(mktemp -d "$FLEET_WORK/jobs.XXXXXX")
trap 'rm -rf "$FLEET_JOBS"' EXIT
cd "$FLEET_JOBS"
tr -d '\r' | LC_ALL=C sed 's/^\xef\xbb\xbf//; s/[[:blank:]]*$//; /^$/d; /^[[:blank:]]*#/d' |
  LC_ALL=C sort -u >list
[[ -s list ]] || stop "standard input names no recordings; give one a line"
run_level reduce 0 1 ||
  stop "some recordings failed; fix them or take them off the list, and run this again" \
    "${PARALLEL:+(or check PARALLEL)}"

# No group may overlap another, or OUT. Copies of one recording give equal files, so keep one, and
# that only if it has a recording that OUT lacks.
(cd "$FLEET_HOME" && if [[ -f $out && $out != - ]]; then sed -n '/^#! source /p' <"$out"; fi) >known
xargs md5sum <list | LC_ALL=C sort -u -k1,1 | cut -c35- | xargs grep -H '^#! source ' |
  awk -F: 'FILENAME == "known" { known[$0]; next } !($2 in known) { print $1 }' known - | uniq >new
mv new list
if [[ ! -s list ]]; then
  echo "$0: $out holds all of these recordings already" >&2
  exit 0
fi
for ((level = 1; $(wc -l <list) > fan_in; ++level)); do
  run_level merge $level "$fan_in" || stop "a merge failed; see the message above"
done
cd "$FLEET_HOME"
merge "$FLEET_JOBS/list" "$out"
