#!/bin/bash
# Installs what is missing, builds, and runs the tests. Arguments go to configure.
set -euo pipefail
scripts=$(dirname "$0")

"$scripts/install-packages.sh" test
build=$("$scripts/build.sh" "$@")
make -C "$build" -s -j"$(nproc)" check VERBOSE=1
