# shellcheck shell=bash
# Shared by the projects of large.sh. Each defines a function do_VERB for each verb, and ends with
# `"do_$1" "${@:2}"`.
set -euo pipefail
# shellcheck disable=SC2034 # The projects read it.
self=$(realpath "$0")

# timed COMMAND...: runs it on the CPU for timing, and prints its CPU seconds.
timed() {
  local TIMEFORMAT='%3U %3S'
  { time taskset -c "$CPU" "$@" &>/dev/null; } 2>&1
}

# await COMMAND...: until it succeeds, for up to a minute.
await() {
  local end=$((SECONDS + 60))
  until "$@" &>/dev/null; do
    ((SECONDS < end)) || exit
    sleep 0.05
  done
}

# with_instrumentation BUILD TRAIN: each is a function, and BUILD takes the compiler's flags.
with_instrumentation() {
  local counts=$PWD/counts
  "$1" "-fprofile-generate=$counts"
  # The build has run programs too.
  rm -rf "$counts"
  "$2"
  if [[ $CC == *clang* ]]; then
    "$("$CC" -print-prog-name=llvm-profdata)" merge "$counts"/*.profraw -o "$counts/default.profdata"
    "$1" "-fprofile-use=$counts"
  else
    "$1" "-fprofile-use=$counts -fprofile-correction -Wno-missing-profile"
  fi
}
