#!/bin/bash
# Attaches record_branches to a program that checks all its own results, and kills the recorder, its
# tracer or both at a random moment, again and again. Run it from the top of the build.
#
#   scripts/recorder-kills.sh [TIMES]        (default: 1000)
set -euo pipefail
recorder=$PWD/record_branches
sources=$(realpath "$(dirname "$0")/../tests/programs")
work=$(mktemp -d)
cd "$work"
gcc -w -O1 -pthread "$sources/record_witness.c" -o witness
./witness service 86400000 >harm &
service=$!
trap 'touch stop; wait; rm -rf "$work"' EXIT

# These start no process, which would take longer than a sample lasts.
mkfifo never
nap() { read -rt "$1" <>never || true; }
status_has() {
  local text=
  read -rd '' text <"$1/status" || true
  [[ $text == *$2* ]]
}
lives() { status_has "/proc/$1" 'State:?[RSD]'; }
is_traced() {
  local thread
  for thread in "/proc/$service/task/"*; do
    if status_has "$thread" 'TracerPid:?[1-9]'; then return; fi
  done
  return 1
}

harmed() {
  echo "after $((kills + 1)) kills: $1"
  exit 1
}

for ((kills = 0; kills < ${1:-1000}; ++kills)); do
  "$recorder" --pid=$service --overhead=1000 2>/dev/null &
  front=$!
  # Each kill comes once sampling is under way.
  until is_traced; do
    lives $front || harmed "the recorder could not attach"
    nap 0.002
  done
  read -r tracer <"/proc/$front/task/$front/children" || true
  nap "0.00$((RANDOM % 10))$((RANDOM % 10))"
  case $((kills % 3)) in
    0) kill -KILL "$tracer" ;;
    1) kill -KILL $front ;;
    2) kill -KILL "$tracer" $front || true ;;
  esac
  wait $front || true
  if ((kills % 100 == 99)); then echo "$((kills + 1)) kills"; fi
  while lives "$tracer" || is_traced; do nap 0.002; done
  lives $service || harmed "the program has stopped or died"
  [[ ! -s harm ]] || harmed "$(cat harm)"
done 2>/dev/null
touch stop
wait $service || harmed "the program ended with status $?"
[[ ! -s harm ]] || harmed "$(cat harm)"
echo "$kills kills, and no harm"
