#!/bin/bash
# fdo_optimize in each build system: the profile arrives, and the project's settings stay.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
need cmake meson ninja autoreconf

new_project 'with cmake'
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(app C)
add_library(work SHARED work.c)
set_target_properties(work PROPERTIES VERSION 1.2)
add_executable(app main.c)
target_link_libraries(app work)
END
cmake -GNinja -B 'my build' -DCMAKE_C_FLAGS='-O2 -DOWN_FLAG' >/dev/null
cp 'my build/CMakeCache.txt' cache
optimize "'my build/app'" 'my build/libwork.so' --methods=autofdo,counters
expect_report .build_system CMake
expect_applied
diff cache 'my build/CMakeCache.txt'
[[ -L 'my build/libwork.so' ]] || fail 'the link to the library was replaced'
expect_no_match 'my build/build.ninja' auto-profile

new_project meson
echo "project('app', 'c')
executable('app', 'main.c', 'work.c', c_args: '-DOWN_FLAG')" >meson.build
optimize build/app build/app --methods=autofdo
expect_report .build_system Meson
expect_applied

# It has no rule to clean, and links without CFLAGS.
new_project make
printf 'CFLAGS = -O2 -DOWN_FLAG\napp: main.o work.o\n\t$(CC) $^ -o $@\n' >Makefile
optimize ./app app --methods=autofdo --passes=2
expect_report '.build_system + " " + .candidates[1].name' 'Make autofdo2'
expect_applied
expect_no_match work.o debug_info
# Under --build too, make compiles everything for each stage.
optimize ./app app --methods=autofdo --build='make CC="gcc $FDO_FLAGS"'
expect_applied

new_project autotools
echo 'AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT' >configure.ac
printf 'bin_PROGRAMS = app\napp_SOURCES = main.c work.c\n' >Makefile.am
autoreconf --install 2>/dev/null
mkdir out
(cd out && ../configure --quiet CFLAGS='-O2 -DOWN_FLAG')
optimize out/app out/app --methods=autofdo
expect_report .build_system autotools
expect_applied

need cargo
new_cargo_project cargo
optimize target/release/app target/release/app --methods=samples
expect_report .build_system Cargo
expect_applied
