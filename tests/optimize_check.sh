#!/bin/bash
# fdo_optimize --check, and each method, against what the compilers really do.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
need clang-19

# check STATUS BUILD-COMMAND
check() {
  local status=0
  fdo_optimize --check --profile=app.profile --binary=app --build="$2" --json >report.json \
    2>progress || status=$?
  expect_equal "$status" "$1" "the status with $2: $(cat progress report.json)"
}

for compiler in gcc clang-19; do
  new_project $compiler
  cc="$compiler -O2 -DOWN_FLAG"
  convert=create_gcov use=-fauto-profile
  if [[ $compiler != gcc ]]; then convert=create_llvm_prof use=-fprofile-sample-use; fi
  $cc -g main.c work.c -o app
  record_branches --every_branch -- ./app 300 >/dev/null 2>&1
  $convert --binary=app --out=app.profile 2>/dev/null

  check 0 "$cc $use=app.profile \$FDO_FLAGS main.c work.c -o app"
  expect_report '.notes | length' 0
  expect_equal "$(grep -c ': building' progress)" 1 'the number of builds'
  # The hot file is prebuilt, and so misses the profile.
  $cc -g -c work.c
  check 2 "$cc \$FDO_FLAGS main.c work.o -o app"
  expect_report '.candidates[0].profile | .verdict + " " + .unused[0].function' 'not applied Steps'
  # Another program, with a main of its own.
  check 2 "$cc \$FDO_FLAGS '$testdata/example.c' -o app"
  expect_report '.candidates[0].profile | .verdict + ": " + .unused[0].cause' \
    'not applied: it is not in the build'
done
expect_refusal 'not a profile for GCC' fdo_optimize --check --profile=app.profile --binary=app \
  --build='gcc -DOWN_FLAG main.c work.c -o app'

# Static functions of one name in two files both get their counts.
(
  new_project namesakes
  body='__attribute__((noipa)) static int Spin(int n) {
    int x = 1;
    while (n-- > 0)
      x = x * 3 + n;
    return x;
  }'
  printf '%s\n' "$body" 'int Other(void);' 'int main(void) { return Spin(500) == Other(); }' >one.c
  printf '\n\n%s\n' "$body" 'int Other(void) { return Spin(700); }' >two.c
  gcc -O2 -g one.c two.c -o app
  record_branches --every_branch -- ./app 2>/dev/null
  create_gcov --binary=app --out=app.profile 2>/dev/null
  check 0 'gcc -O2 $FDO_FLAGS one.c two.c -o app'
  expect_report '.candidates[0].profile.unused | length' 0
)

# A profile with graphs, which the build applies, or whose hot file is prebuilt. The binary stays.
(
  new_project graphs
  fdo_cc gcc -O2 -DOWN_FLAG main.c work.c -o app
  record_branches --every_branch -- ./app 300 >/dev/null 2>&1
  create_gcov --binary=app --out=app.profile 2>/dev/null
  gcc -O2 -c work.c
  before=$(list_files)
  check 0 'fdo_cc --profile=app.profile gcc -O2 -DOWN_FLAG main.c work.c -o app'
  expect_equal "$(grep -c building progress)" 1 'the number of builds'
  check 2 'gcc -O2 -DOWN_FLAG main.c work.o -o app'
  expect_report '.candidates[0].profile.unused[0] | .function + ": " + .cause' \
    'work.c: it is not in --binary, or was not compiled again with optimisation'
  expect_equal "$(list_files)" "$before" 'the files after --check'
  rm app
  check 0 'fdo_cc --profile=app.profile gcc -O2 -DOWN_FLAG main.c work.c -o app'
  expect_equal "$(grep -c building progress)" 1 'the number of builds with no binary'

  gcc -O2 -g -c work.c
  fdo_cc gcc -O2 -DOWN_FLAG main.c work.o -o app
  record_branches --every_branch -- ./app 300 >/dev/null 2>&1
  create_gcov --binary=app --out=app.profile 2>/dev/null
  check 2 'gcc -O2 -DOWN_FLAG main.c work.o -o app'
  expect_report '.candidates[0].profile.unused[0] | .function + ": " + .cause | .[:37]' \
    'Steps: it was recorded without fdo_cc'
)

# A vendored library that is built only once gets its profile in a new tree, and is named in another.
(
  new_project vendored
  printf '%s\n' 'app: main.c built' $'\tgcc -O2 -DOWN_FLAG main.c libwork.a -o app' 'built:' \
    $'\tgcc -O2 -g -c work.c && ar rc libwork.a work.o && touch built' >Makefile
  optimize ./app app
  expect_applied
  [[ -e built ]] || fail 'the stamp is gone'
  optimize ./app app --methods=counters
  expect_report '.candidates[0].profile.unused[0] | .function + ": " + .cause | .[:45]' \
    'libwork.a: the build did not compile it again'
)

# By default clang gets probes, unless the user's recordings are of a build without them.
fdo_optimize --dry_run --binary=app --build=true --compiler=clang --train=true >steps
expect_match steps '^probes:'
fdo_optimize --dry_run --binary=app --build=true --compiler=clang --test=true --profile=perf.data >steps
expect_match steps '^samples:'

optimize ./app app --build='clang-19 -Werror -O2 -DOWN_FLAG $FDO_FLAGS main.c work.c -o app' \
  --methods=all --keep=order
expect_applied
expect_report '[.candidates[].failure // empty] | length' 0
expect_report '[.candidates[].profile // empty] | length' 8
expect_report '[.candidates[].name | select(test("[+](propeller|order)$"))] | length' 2
expect_report '.winner' probes+order
if have llvm-bolt-22; then
  fdo_optimize --dry_run --binary=app --build=true --train=true --methods=bolt >steps
  expect_match steps --enable-bat
  expect_report '.candidates[] | select(.name | endswith("bolt")) | .notes[-1] | test("says that [1-9]")' true
fi

if have clang-22 ld.lld-22; then
  optimize ./app app --build='clang-22 -O2 -DOWN_FLAG main.c work.c -o app' --methods=probes,propeller
  expect_report '.candidates[1] | .name + " " + .profile.verdict' 'probes+propeller applied'
fi
