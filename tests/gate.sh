#!/bin/bash
# profile_show --binary as a gate in CI.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/rebase_lib.sh
source "$source_dir/tests/rebase_lib.sh"

# expect_gate STATUS ARGUMENT...
expect_gate() {
  local status=0
  profile_show --fail_under=99 "${@:2}" >shown 2>&1 || status=$?
  ((status == $1)) || fail "exit status $status, not $1, with ${*:2}:"$'\n'"$(cat shown)"
}

# Every line has code and none has a call, so a shifted count still lands on code.
{
  printf 'volatile unsigned s;\nint main() {\n  for (unsigned i = 0; i < 900; ++i) {\n'
  for k in 3 5 7 11 13 17 19 23; do printf '    if (i %% %d == 0)\n      s = s * 9 + %d;\n' $k $k; done
  printf '  }\n  return 0;\n}\n'
} >dense.cc
sed '3a // A comment.' dense.cc >longer.cc
sed '1i // A comment above the function.' dense.cc >lower.cc
sed '4,5d; 7a if (i % 3 == 0)\ns = s * 9 + 3;' dense.cc >swapped.cc

for family in gcc clang; do
  echo "$family: edits that leave code on every line"
  "use_$family"
  profile dense.cc
  profile longer.cc
  build lower.cc
  expect_gate 0 --binary=lower dense.prof
  expect_gate 2 --binary=longer dense.prof
  expect_match shown 'main has lines that moved'
  expect_gate 2 --binary=dense longer.prof
  profile_show --binary=longer dense.prof >shown

  echo "$family: with an outline"
  profile dense.cc --outline
  build swapped.cc
  expect_gate 0 --binary=lower dense.prof
  expect_gate 2 --binary=swapped dense.prof
  rebase --to=longer --outline dense.prof
  expect_gate 0 --binary=longer out.prof
  expect_gate 2 --binary=dense out.prof
  cp dense.prof out.prof
  expect_gate 0 --binary=dense out.prof
  expect_match shown 'out.prof.outline: was written for other contents'
  rm ./*.outline
  cp dense "dense_$family"
  cp dense.prof "dense_$family.prof"
done

echo "a compiler that cannot read the profile"
expect_gate 2 --binary=dense_clang dense_gcc.prof
expect_match shown 'clang 19 built code of dense_clang and cannot read'
expect_gate 2 --binary=dense_gcc dense_clang.prof
profile_merger --format=gcov --gcov_version=1 --out=v1.prof dense_gcc.prof 2>err
if gcc -O2 -fauto-profile=v1.prof -c dense.cc 2>err; then skip "this GCC reads version 1"; fi
expect_gate 2 --binary=dense_gcc v1.prof
expect_equal "$(profile_show --json --binary=dense_gcc v1.prof 2>err | jq -r '.build.unreadable_by[]')" \
  "GCC $(gcc -dumpversion | cut -d. -f1)" "the compiler"

echo "a program with its library"
use_gcc
sed '/^int main/,$d' old.cc >library.cc
{ echo 'void Mix(unsigned);' && sed -n '/^int main/,$p' old.cc; } >program.cc
"${compiler[@]}" -shared -fPIC library.cc -o libmix.so
"${compiler[@]}" program.cc -o program -L. -lmix -Wl,-rpath,"$PWD"
record_branches --every_branch --out=both.data -- ./program 2>err
both=(--binary=program --binary=libmix.so)
create_gcov "${both[@]}" --profile=both.data --out=both.prof --outline 2>err
expect_gate 0 "${both[@]}" both.prof
expect_gate 2 --binary=program both.prof
sed '/^int main/,$d' edited.cc >library.cc
"${compiler[@]}" -shared -fPIC library.cc -o libmix.so
expect_gate 2 "${both[@]}" both.prof
rebase --to=program --to=libmix.so both.prof
expect_gate 0 "${both[@]}" out.prof

expect_refusal 'name it with --binary' profile_show --fail_under=90 both.prof
expect_refusal 'from 0 to 100' profile_show --binary=program --fail_under=900 both.prof
