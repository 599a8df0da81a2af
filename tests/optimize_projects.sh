#!/bin/bash
# fdo_optimize in each build system: the profile arrives, the project's settings and other files
# stay, and build.sh configures a fresh checkout as this one was.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
need cmake meson ninja autoreconf libtoolize clang-19

# expect_same_in_checkout BUILD-DIRECTORY BINARY
expect_same_in_checkout() {
  cp -a . "$PWD-checkout"
  rm -r "${PWD:?}-checkout/$1"
  "$PWD-checkout/fdo/build.sh" >log 2>&1 || fail "$(cat log)"
  cmp "$2" "$PWD-checkout/$2"
}

# The training runs a target that `all` does not make.
new_project 'with cmake'
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(app C)
add_library(work work.c)
set_target_properties(work PROPERTIES VERSION 1.2)
add_executable(app EXCLUDE_FROM_ALL main.c)
target_link_libraries(app work)
END
cmake -GNinja -B 'my build' -DCMAKE_C_FLAGS='-O2 -DOWN_FLAG' -DBUILD_SHARED_LIBS=ON >/dev/null
ninja -C 'my build' app >/dev/null
settings() { list_files | grep -E 'CMakeCache|build.ninja|main.c.o|build/app'; }
before=$(settings)
optimize "'my build/app'" 'my build/libwork.so'
expect_report '.build_system + " " + .winner' 'CMake counters'
expect_applied
expect_equal "$(settings)" "$before" 'the settings and the other target'
[[ -L 'my build/libwork.so' ]] || fail 'the link to the library was replaced'
expect_no_match 'my build/CMakeFiles/work.dir/work.c.o' debug_info
expect_same_in_checkout 'my build' 'my build/libwork.so'

new_project meson
sed -i 's/^__attribute__/static &/' work.c # clang gives such a function another name.
mkdir pch && echo '#include <stdio.h>' >pch/common.h
echo "project('app', 'c')
executable('app', 'main.c', 'work.c', c_pch: 'pch/common.h')" >meson.build
CC=clang-19 CFLAGS=-DOWN_FLAG meson setup build -Doptimization=2 -Dwerror=true >/dev/null
optimize build/app build/app
expect_report '.build_system + " " + .winner' 'Meson probes'
expect_applied
expect_same_in_checkout build build/app

# Only a subdirectory names the compiler. It has -Werror, files of dependencies, a prebuilt object,
# and objects at a long path with dots, and it links without CFLAGS.
new_project make
objects=../$(printf 'a_folder_with_a_long_name_%d/' {1..10})
mkdir -p src "src/$objects" && mv ./*.c src
echo 'int prebuilt;' | gcc -x c -c - -o src/prebuilt.o
printf 'all:\n\t$(MAKE) -C src\nclean:\n\trm -r fdo src/*.o\n' >Makefile
cat >src/Makefile <<END
CC = $(command -v gcc) -DOWN_FLAG
../app: ${objects}main.o ${objects}work.o prebuilt.o; \$(CC) \$^ -o \$@
$objects%.o: %.c; \$(CC) -O2 -Wall -Wextra -Werror -g0 -MD -c \$< -o \$@
-include $objects*.d
END
before=$(list_files | grep src/)
optimize ./app app --passes=2 --keep=counters2
expect_report '.build_system + " " + .winner' 'Make counters2'
expect_applied
expect_equal "$(list_files | grep src/)" "$before" 'the sources'
expect_no_match "src/${objects}work.o" debug_info
fdo/build.sh >log 2>&1
rm -r fdo
make -s
# Under --build too, make compiles everything for each stage.
optimize ./app app --methods=autofdo --build='make CC="gcc -DOWN_FLAG $FDO_FLAGS"'
expect_applied

new_project autotools
echo 'AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT' >configure.ac
printf '%s\n' 'lib_LTLIBRARIES = libwork.la' 'libwork_la_SOURCES = work.c' 'bin_PROGRAMS = app' \
  'app_SOURCES = main.c' 'app_LDADD = libwork.la' 'main.o: CFLAGS += -DOWN_FLAG' >Makefile.am
autoreconf --install >/dev/null 2>&1
mkdir out
echo "cache_file='$scratch/configure.cache'" >site
export CONFIG_SITE=$PWD/site CONFIG_SHELL=/bin/sh # Both only save time.
(cd out && ../configure --quiet CFLAGS='-O2 -fwrapv')
optimize out/app out/.libs/libwork.so
expect_report '.build_system + " " + .winner' 'autotools counters'
expect_applied
expect_same_in_checkout out out/.libs/libwork.so

if have gfortran; then
  new_project fortran
  printf '%s\n' 'integer, volatile :: total = 0' 'do i = 1, 100000000' 'total = ieor(total, i)' \
    'end do' 'end' >app.f90
  printf 'app: app.f90; gfortran -O2 -fno-inline $< -o $@\n' >Makefile
  optimize ./app app --test=true
  expect_report .winner counters
  expect_applied
fi

need cargo
new_cargo_project cargo
mkdir -p target/release/examples && echo kept >target/release/examples/other
optimize target/release/app target/release/app
expect_report '.build_system + " " + .winner' 'Cargo samples'
expect_applied
expect_equal "$(cat target/release/examples/other)" kept "Cargo's other outputs"
rm target/release/app
fdo/build.sh 2>log || fail "$(cat log)"
expect_equal "$(target/release/app 10)" 61 'the output of the rebuilt program'
