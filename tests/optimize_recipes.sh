#!/bin/bash
# The lines that docs/optimize.md gives for each build system, run as they stand there. With
# link-time optimisation, each applies the profile and compiles again when that changes.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
need cmake meson ninja clang-19 ld.lld-19

# recipe HEADING LANGUAGE: that block of code under that heading.
recipe() {
  awk -v heading="### $1" -v fence='```'"$2" '/^##/ { here = $0 == heading }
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
clang-19 -O2 -g -fdebug-info-for-profiling -mllvm -enable-fs-discriminator -DOWN_FLAG main.c work.c -o app
profile_from ./app 300 create_llvm_prof ../flow.prof --format=extbinary
export CFLAGS=-DOWN_FLAG

with_profile() {
  new_project "$1"
  mkdir fdo
  cp "../$2" fdo/autofdo.afdo
}
configure() {
  { printf 'cmake_minimum_required(VERSION 3.13)\nproject(app C)\n' && recipe CMake cmake; } >CMakeLists.txt
  cmake -GNinja -B build -DCMAKE_BUILD_TYPE=Release -DFdoTools_DIR="$source_dir/cmake" "$@" >cmake.log
}

with_profile 'cmake and gcc' autofdo.afdo
configure
expect_followed fdo/autofdo.afdo build/app 'Building.*work' ninja -C build
expect_used fdo/autofdo.afdo build/app

with_profile 'cmake and clang' probes.prof
LDFLAGS=-fuse-ld=lld configure -DCMAKE_C_COMPILER=clang-19
expect_used fdo/autofdo.afdo build/app
expect_no_match build/build.ninja fs-discriminator
cp ../flow.prof fdo/autofdo.afdo
configure
expect_match build/build.ninja '-mllvm -enable-fs-discriminator'
expect_no_match build/build.ninja pseudo-probe
cp ../autofdo.afdo fdo
expect_refusal 'is not a +profile +for +the +Clang' configure
rm fdo/autofdo.afdo && mkdir fdo/autofdo.afdo
expect_refusal 'methods=autofdo' configure

with_profile 'with meson' autofdo.afdo
recipe Meson meson >meson.build
meson setup build >/dev/null
expect_followed fdo/autofdo.afdo build/app 'Compiling.*work' ninja -C build
expect_used fdo/autofdo.afdo build/app

with_profile 'with make' autofdo.afdo
recipe Make make >Makefile
expect_followed fdo/autofdo.afdo ./app 'work\.c' make
expect_used fdo/autofdo.afdo app

need cargo
new_cargo_project cargo
sed -i '/own_flag/,+1d' src/main.rs
recipe Cargo toml >>Cargo.toml
recipe Cargo sh >build
mkdir fdo
sed 's/ -Zprofile-sample-use=[^ "]*//' build | sh 2>/dev/null
profile_from target/release/app 300 create_llvm_prof fdo/samples.prof
expect_followed fdo/samples.prof target/release/app Compiling sh build
sed -i 's/RUSTFLAGS="/&$FDO_FLAGS /' build
expect_used fdo/samples.prof target/release/app --build='sh build'
