#!/bin/bash
# CPython, for large.sh. It trains on the tests that --enable-optimizations runs, and is timed on
# tools of its library that read source files.
# shellcheck source=bench/large/lib.sh
source "$(dirname "$0")/lib.sh"

do_package() { echo python3.11; }
do_binary() { echo python; }
do_configure() { ./configure; }

do_test() {
  local python=${1:-./python}
  "$python" -m lib2to3 Lib/{getopt,shlex,textwrap}.py
  "$python" -m tokenize Lib/_pydecimal.py
  "$python" -m ast Lib/argparse.py
  "$python" Tools/scripts/diff.py -n Lib/{cProfile,profile}.py
}

# Its own build ignores the status of the training too.
do_optimize() {
  "$1" --binary=python --train='./python -m test --pgo || true' --test="$self test"
}

do_instrument() {
  ./configure --enable-optimizations LLVM_PROFDATA="$("$CC" -print-prog-name=llvm-profdata)"
  make
}

do_time() { timed "$self" test "$1"; }

do_suite() {
  # A job in the background ignores SIGINT, which several tests need.
  { env --default-signal ./python -m test -j"$(nproc)" --timeout=600 "$@" || true; } |
    sed -nE 's/^.*\] (test[a-z0-9_.]+ (passed|failed|skipped|crashed|timed out)).*/\1/p'
}

"do_$1" "${@:2}"
