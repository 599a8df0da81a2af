# shellcheck shell=bash disable=SC2034
# Sourced by the speed benchmarks. Set TOOLS to a build directory other than build/.
set -euo pipefail
export LC_ALL=C
tools=$(realpath "${TOOLS:-$(dirname "${BASH_SOURCE[0]}")/../build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure NAME COMMAND...: one more run of NAME. A failure ends the benchmark.
measure() {
  local name=$1 start end
  shift
  start=$EPOCHREALTIME
  /usr/bin/time -f %M -o "$work/$name.peak" "$@" >"$work/$name.log" 2>&1 ||
    { cat "$work/$name.log" >&2 && exit 1; }
  end=$EPOCHREALTIME
  echo "$((${end/./} - ${start/./})) $(cat "$work/$name.peak")" >>"$work/$name.runs"
}

median() { sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }
seconds() { median <"$work/$1.runs" | awk '{ printf "%.3f", $1 / 1e6 }'; }
megabytes() { cut -d' ' -f2 "$work/$1.runs" | sort -n | awk 'END { printf "%.0f", $1 / 1024 }'; }
ratio() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'; }

# Puts files in the page cache.
warm() { cat "$@" >/dev/null; }
