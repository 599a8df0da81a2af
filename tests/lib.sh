# shellcheck shell=bash disable=SC2034
# Sourced by every test script. Run one by hand from the top of the build: bash tests/NAME.sh
# It puts the tools first on PATH and moves to a scratch directory, which a failure leaves behind.
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$PWD
testdata=$source_dir/testdata
export PATH=$build_dir:$PATH LC_ALL=C

scratch=$(mktemp -d "${TMPDIR:-/tmp}/fdo-$(basename "$0" .sh).XXXXXX")
cd "$scratch"
# make -j gives most jobs a dead pipe, which perf would read in place of perf.data.
exec </dev/null
trap 'if (($? == 0 || $? == 77)); then rm -rf "$scratch"; else echo "files kept in $scratch"; fi' EXIT
trap 'echo "FAIL: line $LINENO: $BASH_COMMAND" >&2' ERR

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

skip() {
  echo "SKIP: $*"
  exit 77
}

# need PROGRAM...: skips the test without them. CI has installed them, so there it fails.
need() {
  local program
  for program; do
    if [[ $program == record_branches && $(uname -m) != x86_64 ]]; then
      skip "record_branches needs x86-64"
    fi
    command -v "$program" >/dev/null && continue
    if [[ -n ${CI:-} ]]; then fail "$program is not installed"; fi
    skip "$program is not installed"
  done
}

# expect_equal ACTUAL EXPECTED WHAT
expect_equal() {
  [[ $1 == "$2" ]] || fail "$3: got '$1', expected '$2'"
}

# expect_match FILE EXTENDED-REGEX
expect_match() {
  grep -Eq -- "$2" "$1" || fail "no line matches '$2' in $1:"$'\n'"$(head -n 60 "$1")"
}

# expect_no_match FILE EXTENDED-REGEX
expect_no_match() {
  [[ -e $1 ]] || fail "$1 does not exist"
  ! grep -E -- "$2" "$1" || fail "a line matches '$2' in $1"
}

# expect_refusal EXTENDED-REGEX COMMAND...: exit status 1 and a message that matches.
expect_refusal() {
  local pattern=$1 status=0
  shift
  "$@" >refusal.out 2>refusal.err || status=$?
  ((status == 1)) || fail "exit status $status, not 1, from: $*"$'\n'"$(cat refusal.err)"
  tr '\n' ' ' <refusal.err >refusal.line
  expect_match refusal.line "$pattern"
}
