# shellcheck shell=bash
# For the recorder's tests, whose programs end when the file "stop" appears.

# await COMMAND...: until it succeeds.
await() {
  local tries
  for ((tries = 0; tries < 3000; tries++)); do
    if "$@"; then return; fi
    sleep 0.01
  done
  touch stop
  fail "never happened: $*"
}

in_state() { grep -qs "^State:.[$2]" "/proc/$1/status"; }
is_gone() { ! in_state "$1" RSDTt; }
runs() { [[ $(cat "/proc/$1/comm") == "$2" ]]; }
