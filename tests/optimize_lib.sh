# shellcheck shell=bash
# What the tests of fdo_optimize share.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
need record_branches gcc jq
# make 4.3 would take the build's folder gcc/ for the compiler.
mkdir bin
ln -s "$build_dir"/{create_gcov,create_llvm_prof,fdo_cc,fdo_optimize,profile_merger,profile_rebase,record_branches} bin
PATH=$scratch/bin:${PATH#*:}
unset MAKEFLAGS MAKELEVEL CC CXX CFLAGS CXXFLAGS LDFLAGS RUSTFLAGS CARGO_TARGET_DIR

# new_project NAME: enters a new folder that has the sources.
new_project() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  cp "$source_dir"/tests/programs/optimize/* .
}

new_cargo_project() {
  new_project "$1"
  mkdir src .cargo
  mv main.rs src
  printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
  printf '[build]\nrustflags = ["--cfg", "own_flag"]\n' >.cargo/config.toml
}

# optimize PROGRAM BINARY FLAG...: leaves the report in report.json. Nothing is timed. One training run is long enough
# for several samples, also from a recorder that is built with sanitizers.
optimize() {
  fdo_optimize --train="$1 1500000" --test="$1 10" --binary="$2" --train_seconds=0.1 \
    --test_seconds=0 --notiming --json "${@:3}" >report.json 2>progress || fail "$(cat progress)"
}

# expect_report JQ-FILTER VALUE
expect_report() {
  expect_equal "$(jq -r "$1" report.json)" "$2" "$1 of $(cat report.json)"$'\n'
}

expect_applied() {
  expect_report '[.candidates[] | select(.name | contains("+") | not) | .profile.verdict] | unique[]' applied
}

# The time and the contents of every file but those that the tests and fdo_optimize write.
list_files() {
  find . -type f ! -name report.json ! -name progress ! -name 'refusal.*' -printf '%p %T@ ' \
    -exec cksum {} ';' | sort
}
