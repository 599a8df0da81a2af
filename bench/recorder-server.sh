#!/bin/bash
# Loads Debian's Apache on loopback, alone and with record_branches attached, and prints its
# throughput and latency. Run it from the top of the build. It needs apache2-bin and wrk.
#
#   bench/recorder-server.sh [SECONDS]
#
# The server is one process with 16 worker threads, which compress a page for eight connections.
# The recorder is attached for SECONDS (default: 60) in all, in ROUNDS turns (default: 6) between
# equal turns without it, since the machine's speed drifts. FLAGS holds flags for the recorder.
set -euo pipefail
export LC_ALL=C
rounds=${ROUNDS:-6}
turn=$((${1:-60} / rounds))
port=${PORT:-18431}
read -ra flags <<<"${FLAGS:-}"
work=$(mktemp -d)
chmod 755 "$work"
head -c 8000 "$(dirname "$0")/../docs/recorder.md" >"$work/page.txt"
cat >"$work/conf" <<END
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule deflate_module /usr/lib/apache2/modules/mod_deflate.so
ServerName localhost
Listen 127.0.0.1:$port
User nobody
Group nogroup
PidFile $work/pid
ErrorLog $work/errors
DocumentRoot $work
SetOutputFilter DEFLATE
MaxKeepAliveRequests 0
ServerLimit 1
StartServers 1
ThreadsPerChild 16
MaxRequestWorkers 16
AsyncRequestWorkerFactor 8
END
/usr/sbin/apache2 -d "$work" -f "$work/conf" -DFOREGROUND -DNO_DETACH &
server=$!
trap 'kill $server; wait; rm -rf "$work"' EXIT
sleep 1
if [[ ! -s $work/pid ]]; then
  echo "$0: the server did not start; choose another PORT" >&2
  exit 1
fi

cat >"$work/report.lua" <<'END'
done = function(summary, latency)
  local e = summary.errors
  io.write(string.format("result %f %f %d\n", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
END

# load NAME SECONDS
load() {
  wrk -t1 -c8 -d"$2" -H 'Accept-Encoding: gzip' -s "$work/report.lua" \
    "http://127.0.0.1:$port/page.txt" | sed -n "s/^result/$1/p"
}

load warm-up 1 >/dev/null
for ((round = 0; round < rounds; ++round)); do
  load alone "$turn"
  ./record_branches "${flags[@]}" --pid=$server --duration="$turn" --out="$work/perf.data" &
  load attached "$turn"
  wait $!
done | awk '
  { printf "%-8s %6.0f requests/s, p99 %.2f ms, %d failed\n", $1, $2, $3, $4
    rate[$1] += $2; p99[$1] += $3; failed[$1] += $4; ++turns[$1] }
  END { printf "throughput %.1f%%, p99 %+.2f ms, %d failed\n", 100 * rate["attached"] / rate["alone"],
        (p99["attached"] - p99["alone"]) / turns["alone"], failed["attached"] }'
