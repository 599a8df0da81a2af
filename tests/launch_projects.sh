#!/bin/bash
# The whole loop under each build system, on a program with a shared library: build, record, build at
# another path with LTO, record that, and have the first tree notice the new profile by itself.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/launch_lib.sh
. "$source_dir/tests/launch_lib.sh"
need gcc-12 clang-19 ld.lld-19 record_branches make cmake meson ninja autoreconf libtoolize

mkdir project && cp "$programs"/* project
cat >project/GNUmakefile <<'END'
CFLAGS = -O2 -fPIC -MMD -MP $(LTO)
app: main.o libwork.so
	$(CC) $(CFLAGS) main.o -L. -lwork -o $@
libwork.so: work.o rare.o marks.o
	$(CC) $(CFLAGS) -shared $^ -o $@
-include *.d
END
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(FdoTools REQUIRED)
add_library(work SHARED work.c rare.c marks.c)
add_executable(app main.c)
target_link_libraries(app work)
foreach(target app work)
  if(PROFILE)
    fdo_use_profile(${target} app.prof)
  else()
    fdo_prepare_recording(${target})
  endif()
endforeach()
END
cat >project/meson.build <<'END'
project('app', 'c')
executable('app', 'main.c', link_with: shared_library('work', 'work.c', 'rare.c', 'marks.c'))
END
cat >project/configure.ac <<'END'
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >project/Makefile.am <<'END'
lib_LTLIBRARIES = libwork.la
libwork_la_SOURCES = work.c rare.c marks.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libwork.la
END
(cd project && autoreconf --install &>../autoreconf.log)

# Each runs at the top of a copy of the project, with $launcher and $lto, and builds in $out.
configure_make() { out=. build=(make -j2 CC="$launcher $cc" LTO="$lto"); }
configure_cmake() {
  out=build build=(cmake --build build -j2)
  cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER="$cc" -DCMAKE_C_FLAGS="$lto" \
    -DFdoTools_DIR="$source_dir/cmake" -DPROFILE="${launcher#fdo_cc}"
}
configure_meson() {
  out=build build=(ninja -C build)
  CC="$launcher $cc" meson setup build --buildtype=release -Dc_args="${lto%% *}" -Dc_link_args="$lto"
}
configure_autotools() {
  out=build/.libs build=(make -j2 -C build)
  mkdir build && (cd build && ../configure CC="$launcher $cc" CFLAGS="-O2 $lto")
}

# start PLACE LAUNCHER LTO-FLAGS
start() {
  mkdir -p "$scratch/$system/$1" && cd "$scratch/$system/$1"
  cp -a "$scratch"/project/* .
  if [[ -e $scratch/app.prof ]]; then mv "$scratch/app.prof" .; fi
  launcher=$2 lto=$3
  { "configure_$system" && "${build[@]}"; } &>build.log || fail "$system: $(tail -n 30 build.log)"
}

record_project() {
  LD_LIBRARY_PATH=$out make_profile "$1" "$out/app" --binary="$out/libwork.so"
}

expect_whole_profile() {
  expect_applied 100 app build.log
  expect_applied 100 libwork build.log
  expect_no_match build.log 'fdo_cc: warning'
}

for choice in make:gcc-12 make:clang-19 cmake:gcc-12 meson:clang-19 autotools:gcc-12; do
  system=${choice%:*} cc=${choice#*:}
  flto=-flto
  if [[ $cc == clang* ]]; then flto='-flto=thin -fuse-ld=lld-19'; fi
  rm -rf "${scratch:?}/$system"
  start first fdo_cc ''
  record_project "$scratch/app.prof"
  start with/lto 'fdo_cc --profile=app.prof' "$flto"
  expect_whole_profile
  record_project "$scratch/app.prof"
  start third 'fdo_cc --profile=app.prof' ''
  expect_whole_profile
  expect_equal "$(marks app.prof work.c -o marked.o | cut -d' ' -f2)" Entered=5 "$choice"

  profile_merger --output_file=app.prof app.prof:2 2>merge.err
  "${build[@]}" &>build.log
  expect_whole_profile
done
