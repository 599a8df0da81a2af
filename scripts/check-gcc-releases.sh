#!/bin/bash
# Checks the converters against the compilers that Debian 12 lacks. Run it from the top of the build.
#
#   scripts/check-gcc-releases.sh DIR [MAJOR|clangMAJOR...]    (default: 13 14 15 16 clang20 clang21)
#
# It installs each release from conda-forge in DIR/gccMAJOR or DIR/clangMAJOR, unless it is there,
# with micromamba.
set -euo pipefail

if (($# == 0)) || [[ ! -x create_gcov ]]; then
  echo "usage, from the top of the build: $0 DIR [MAJOR|clangMAJOR...]" >&2
  exit 1
fi
directory=$(realpath -m "$1")
tests=$(dirname "$0")/../tests
shift
(($#)) || set -- 13 14 15 16 clang20 clang21
export CI=true

# install PREFIX COMPILER PACKAGE...
install() { [[ -x $2 ]] || micromamba create -y -q -p "$1" -c conda-forge "${@:3}"; }

gccs=() clangs=()
for release; do
  if [[ $release == clang* ]]; then
    clangs+=("$directory/$release/bin/clang++")
    install "$directory/$release" "${clangs[-1]}" {clangxx,lld}="${release#clang}"
  else
    gccs+=("$directory/gcc$release/bin/x86_64-conda-linux-gnu-g++")
    install "$directory/gcc$release" "${gccs[-1]}" "gxx_linux-64=$release"
    if ((release >= 16)); then GCC16=${gccs[-1]%g++}gcc bash "$tests/gcov3.sh"; fi
  fi
done
if ((${#gccs[@]} > 0)); then
  for name in counts misreadings; do COMPILERS=${gccs[*]} bash "$tests/gcc_$name.sh"; done
  make -s compare_counters
  for name in counts generated objects; do COMPILERS=${gccs[*]} bash "$tests/gcda_$name.sh"; done
  COMPILERS=${gccs[*]} bash "$tests/mixed_units.sh"
  COMPILERS=${gccs[*]} bash "$tests/launch_cpp.sh"
  for name in launch_counts values; do COMPILERS=${gccs[*]/%g++/gcc} bash "$tests/$name.sh"; done
fi
COMPILERS="${gccs[*]} ${clangs[*]}" bash "$tests/features.sh"
