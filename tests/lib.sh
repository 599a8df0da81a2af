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
skipped_a_part=false
clean_up() {
  local status=$?
  if ((status == 0 || status == 77)); then rm -rf "$scratch"; else echo "files kept in $scratch"; fi
  if ((status == 0)) && $skipped_a_part; then exit 77; fi
}
trap clean_up EXIT
trap 'echo "FAIL: line $LINENO: $BASH_COMMAND" >&2' ERR

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

# skip_part REASON: the test goes on, but ends as skipped. CI has all that tests need, so there it fails.
skip_part() {
  [[ -z ${CI:-} ]] || fail "$*"
  echo "SKIP: $*"
  skipped_a_part=true
}

skip() {
  skip_part "$@"
  exit 77
}

# have PROGRAM...: the condition of a part that needs them.
have() {
  local program
  for program; do
    if [[ $program == record_branches && $(uname -m) != x86_64 ]]; then
      skip_part "record_branches needs x86-64"
      return 1
    fi
    command -v "$program" >/dev/null && continue
    skip_part "$program is not installed"
    return 1
  done
}

# need PROGRAM...: skips the rest of the test without them.
need() { have "$@" || exit 77; }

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
