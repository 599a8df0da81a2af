#!/bin/bash
# Installs the Debian packages that a job needs and this machine lacks.
# Usage: scripts/install-packages.sh build|example|test|lint|bench|deb...
set -euo pipefail

needed=(autoconf automake g++ make llvm-19-dev libelf-dev libgflags-dev libgoogle-glog-dev
  libisal-dev libpcre2-dev libzstd-dev zlib1g-dev)
# Not every Debian release has these. Tests that need a missing one are skipped.
wanted=()
lacks_cargo=false
for job; do
  case $job in
    build) ;;
    example) needed+=(clang-19 lld-19) ;;
    test)
      needed+=(bsdutils libgtest-dev clang-19 libclang-rt-19-dev lld-19 llvm-19 binutils dwz jq
        linux-perf parallel qemu-user time lld cmake meson ninja-build ccache libtool zstd chromium nodejs
        gfortran)
      wanted+=(autofdo gcc-11 g++-11 clang-22 llvm-22 lld-22 bolt-22)
      command -v cargo >/dev/null || lacks_cargo=true
      ;;
    lint)
      needed+=(clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev llvm-22-dev
        libpugixml-dev nlohmann-json3-dev shellcheck eslint node-css-tree)
      ;;
    bench) needed+=(bolt-22 linux-perf llvm-22 time zstd) ;;
    deb) needed+=(dpkg-dev) ;;
    *)
      echo "$0: unknown job '$job'; give build, example, test, lint, bench or deb" >&2
      exit 1
      ;;
  esac
done

if ! command -v apt-get >/dev/null; then
  echo "$0: this is not Debian; going on as if these were installed: ${needed[*]}" >&2
  exit 0
fi
installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
offered() { apt-cache show "$1" 2>/dev/null | grep '^Package:' >/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
list_missing() {
  missing=()
  for package in "${needed[@]}"; do installed "$package" || missing+=("$package"); done
  for package in "${wanted[@]}"; do
    if ! installed "$package" && offered "$package"; then missing+=("$package"); fi
  done
  # Debian 12's own cargo is too old, and it has a current one under another name.
  if $lacks_cargo; then
    if offered cargo-web; then missing+=(cargo-web); else missing+=(cargo); fi
  fi
}

list_missing
((${#missing[@]} > 0)) || exit 0
as_root apt-get update -qq
list_missing
echo "installing ${missing[*]}"
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
  "${missing[@]}" >/dev/null
