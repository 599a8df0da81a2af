#!/bin/bash
# Builds fdo-tools_VERSION_ARCH.deb in the current directory. Its tools are static, so it depends
# on nothing. Arguments go to configure. Set DEBEMAIL to name the package's maintainer.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)

"$scripts/install-packages.sh" deb
build=$(BUILD_DIR=${BUILD_DIR:-$scripts/../build-deb} \
  "$scripts/build.sh" --prefix=/usr --enable-static-tools "$@")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
make -C "$build" -s install-strip DESTDIR="$root" >/dev/null
gzip -9n "$root"/usr/share/man/man1/*

version=$("$build/create_gcov" --version | awk '{ print $NF }')
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<CONTROL
Package: fdo-tools
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBEMAIL:-fdo-tools maintainers}
Installed-Size: $(du -sk "$root" | cut -f1)
Conflicts: autofdo
Replaces: autofdo
Suggests: linux-perf
Section: devel
Priority: optional
Description: perf recordings to profiles for GCC, clang and BOLT
 Converts, merges and inspects sample profiles, and records branches on
 machines that have no branch hardware.
CONTROL
dpkg-deb --root-owner-group --build "$root" .
