#!/bin/bash
# A profile of lines in the user's own build: the CMake module, and the lines that docs/optimize.md
# gives for Cargo. Each applies the profile, and compiles again when that changes.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
need cmake ninja clang-19 ld.lld-19

# recipe LANGUAGE: that block of code in the section on Cargo.
recipe() {
  awk -v fence='```'"$1" '/^##/ { here = /Cargo/ }
    /^```$/ { inside = 0 } inside; here && $0 == fence { inside = 1 }' "$source_dir/docs/optimize.md"
}

# profile_from BINARY COUNT CONVERTER PROFILE [FLAG...]
profile_from() {
  record_branches --every_branch -- "$1" "$2" >/dev/null 2>&1
  "$3" --binary="$1" --out="$4" "${@:5}" 2>/dev/null
}

# expect_followed PROFILE BINARY PATTERN BUILD...: the build prints PATTERN when it compiles.
expect_followed() {
  "${@:4}" >first.log 2>&1 || fail "$(cat first.log)"
  "${@:4}" >second.log 2>&1
  expect_no_match second.log "$3"
  profile_merger --output_file="$1" "$1:2" 2>/dev/null
  "${@:4}" >third.log 2>&1
  expect_match third.log "$3"
  expect_equal "$("$2" 10)" 61 "the output of $2"
}

# expect_used PROFILE BINARY FLAG...: by the project's own flags, with none added.
expect_used() {
  fdo_optimize --check --profile="$1" --binary="$2" --json "${@:3}" >report.json 2>progress ||
    fail "$(cat progress report.json)"
  expect_report '.notes | length' 0
}

new_project profiles
gcc -O2 -g -DOWN_FLAG main.c work.c -o app
profile_from ./app 300 create_gcov ../autofdo.afdo
clang-19 -O2 -g -fpseudo-probe-for-profiling -DOWN_FLAG main.c work.c -o app
profile_from ./app 300 create_llvm_prof ../probes.prof --format=extbinary
export CFLAGS=-DOWN_FLAG

with_profile() {
  new_project "$1"
  mkdir fdo
  cp "../$2" fdo/autofdo.afdo
}
configure() {
  printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' \
    'find_package(FdoTools REQUIRED)' 'add_executable(app main.c work.c)' \
    'set_target_properties(app PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)' \
    'fdo_use_profile(app fdo/autofdo.afdo)' >CMakeLists.txt
  cmake -GNinja -B build -DCMAKE_BUILD_TYPE=Release -DFdoTools_DIR="$source_dir/cmake" "$@" >cmake.log
}

with_profile 'cmake and gcc' autofdo.afdo
configure
expect_followed fdo/autofdo.afdo build/app 'Building.*work' ninja -C build
expect_used fdo/autofdo.afdo build/app

with_profile 'cmake and clang' probes.prof
LDFLAGS=-fuse-ld=lld configure -DCMAKE_C_COMPILER=clang-19
expect_used fdo/autofdo.afdo build/app
cp ../autofdo.afdo fdo
cmake --build build >build.log 2>&1 && fail "clang took GCC's profile"
expect_match build.log 'is not a profile for .*clang'
rm fdo/autofdo.afdo
expect_refusal 'no such +profile' configure

need cargo
new_cargo_project cargo
sed -i '/own_flag/,+1d' src/main.rs
recipe toml >>Cargo.toml
recipe sh >build
mkdir fdo
sed 's/ -Zprofile-sample-use=[^ "]*//' build | sh 2>/dev/null
profile_from target/release/app 300 create_llvm_prof fdo/samples.prof
expect_followed fdo/samples.prof target/release/app Compiling sh build
sed -i 's/RUSTFLAGS="/&$FDO_FLAGS /' build
expect_used fdo/samples.prof target/release/app --build='sh build'
