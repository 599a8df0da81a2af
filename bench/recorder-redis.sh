#!/bin/bash
# Attaches record_branches to Debian's Redis under a steady load on a Unix socket, and prints its
# summary and how much its counts overlap exact ones. Run it from the top of the build.
#
#   bench/recorder-redis.sh [SECONDS [RECORDER...]]
#
# Each RECORDER (default: the build's) gets SECONDS (default: 60). There is one client, so that the
# server runs the same code for a request under --every_branch as it does at full speed.
set -euo pipefail
seconds=${1:-60}
(($# > 1)) || set -- "$seconds" ./record_branches
work=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
server=(redis-server --port 0 --unixsocket "$work/socket" --save '' --hz 1 --dir "$work")

# load REQUESTS
load() {
  until redis-cli -s "$work/socket" ping >/dev/null 2>&1; do sleep 0.1; done
  exec redis-benchmark -s "$work/socket" -c 1 -P 4 -r 500 -n "$1" -q \
    zadd scores __rand_int__ player:__rand_int__ >/dev/null
}

reduce() {
  ./sample_merger --binary="$(readlink -f "$(command -v redis-server)")" --out=- "$work/perf.data" \
    >"$work/$1" 2>/dev/null
}

./record_branches --every_branch --out="$work/perf.data" -- "${server[@]}" >/dev/null 2>&1 &
(load 30000)
redis-cli -s "$work/socket" shutdown
wait
reduce exact

"${server[@]}" >/dev/null &
pid=$!
load 2000000000 &
sleep 1
for recorder in "${@:2}"; do
  echo "$recorder"
  "$recorder" --pid=$pid --duration="$seconds" --out="$work/perf.data"
  reduce sampled
  echo "overlap $("$(dirname "$0")/recorder-overlap.sh" "$work/exact" "$work/sampled")"
done
