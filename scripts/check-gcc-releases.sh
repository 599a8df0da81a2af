#!/bin/bash
# Checks create_gcov against the GCC releases that Debian 12 lacks. Run it from the top of the build.
#
#   scripts/check-gcc-releases.sh DIR [MAJOR...]        (default: 13 15 16)
#
# It installs each release from conda-forge in DIR/gccMAJOR, unless it is there, with micromamba.
set -euo pipefail

if (($# == 0)) || [[ ! -x create_gcov ]]; then
  echo "usage, from the top of the build: $0 DIR [MAJOR...]" >&2
  exit 1
fi
directory=$(realpath -m "$1")
shift
(($#)) || set -- 13 15 16

compilers=()
for major; do
  compilers+=("$directory/gcc$major/bin/x86_64-conda-linux-gnu-g++")
  [[ -x ${compilers[-1]} ]] ||
    micromamba create -y -q -p "$directory/gcc$major" -c conda-forge "gxx_linux-64=$major"
done
COMPILERS=${compilers[*]} CI=true bash "$(dirname "$0")/../tests/gcc_counts.sh"
