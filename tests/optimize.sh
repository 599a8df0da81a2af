#!/bin/bash
# fdo_optimize with --build: what it leaves, what it must not touch, and how it fails.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"

new_project "it's a \$(project)"
build='echo "$FDO_FLAGS" >>../builds; gcc -O2 -DOWN_FLAG="a b" $FDO_FLAGS main.c work.c -o "my app"'
run() { optimize "'./my app'" 'my app' --build="$build" "$@"; }

fdo_optimize --build="$build" --train=true --binary='my app' --compiler=gcc --dry_run >../steps
expect_match ../steps 'fdo_cc --profile=.*counters.afdo'
expect_no_match ../steps '-fauto-profile'
expect_equal "$(echo *)" 'main.c main.rs work.c' 'the files after --dry_run'

echo "what it leaves can be stripped and recorded, and comes out the same at another path"
for method in default autofdo; do
  rm -rf fdo ../copy ../builds
  run --methods=$method --recorder=software
  expect_report '.winner + " " + (.proven | tostring)' "${method/default/counters} false"
  expect_applied
  expect_equal "$(wc -l <../builds)" 3 'the number of builds'
  expect_equal "$(echo *)" 'fdo main.c main.rs my app progress report.json work.c' 'the files'
  cp -r . ../copy && rm '../copy/my app'
  (cd / && PATH=/usr/bin:/bin "$scratch/copy/fdo/build.sh" 2>/dev/null)
  cmp 'my app' '../copy/my app'
  strip 'my app' -o ../stripped
  expect_equal "$(../stripped 10)" 61 'the output of the stripped program'
  record_branches --every_branch --out=../$method.data -- './my app' 300 >/dev/null 2>&1
  cp 'my app' ../$method.app
done
expect_equal "$(cd fdo && echo * .f*)" 'autofdo.afdo autofdo.afdo.outline build.sh report.json .f*' fdo

echo "recordings of an older build fit today's source"
sed -i 's|^  long steps = 0;|\n\n\n&|' work.c
profile_rebase --to=../default.app --out=../moved.afdo fdo/autofdo.afdo 2>/dev/null
for method in default autofdo; do
  fdo_optimize --build="$build" --binary='my app' --profile=../$method.data --json --notiming \
    --recorded_binary=../$method.app --test="'./my app' 10" >report.json 2>progress
  expect_report .winner ${method/default/counters}
  expect_applied
done
# The first run replaces the binary that they are of.
cp ../autofdo.app 'my app'
for _ in 1 2; do
  fdo_optimize --build="$build" --binary='my app' --profile=../autofdo.data --json --notiming \
    --test="! grep -q debug_info 'my app'" >report.json 2>progress
  expect_report '.winner + ": " + .candidates[0].failure' 'plain: --test fails (exit status 1)'
done

echo "a build that clears the environment still gets \$FDO_FLAGS"
optimize "'./my app'" 'my app' --build='env -i PATH=/usr/bin gcc -O2 -DOWN_FLAG $FDO_FLAGS main.c work.c -o "my app"'
expect_report '[.winner, (.candidates[0].failure | test("no sign of fdo_cc"))] | join(" ")' 'autofdo true'
expect_report '.candidates[1].profile.verdict' applied

echo "a run that is interrupted or fails changes nothing, and no other can start meanwhile"
before=$(list_files)
fdo_optimize --train="'./my app' 1500000" --train_seconds=0.1 --binary='my app' --build="$build" \
  --test="if grep -q debug_info 'my app'; then touch ../waiting; sleep 100; fi" 2>../interrupted &
while [[ ! -e ../waiting ]] && kill -0 $!; do sleep 0.1; done
expect_refusal 'another fdo_optimize' fdo_optimize --binary='./my app' --compare=../stripped \
  --test=true --out=other
kill -TERM $!
wait $! && fail 'an interrupted run succeeded'
expect_match ../interrupted 'interrupted; my app is as it was'

refuse() { expect_refusal "$1" fdo_optimize --binary='my app' --train=true --methods=autofdo "${@:2}"; }
refuse 'failed \(exit status 3\).*its own words' --build='echo its own words; exit 3'
refuse 'did not make this file' --build=true
refuse 'no sign of the flags -g' --build='gcc -s -O2 -DOWN_FLAG main.c work.c -o "my app"'
refuse 'on the plain build, --test fails' --build="$build" --test=false
refuse '--train spends no time in it' --build="$build" --train_seconds=0
refuse 'is for clang, not GCC' --build="$build" --methods=probes
refuse 'a build by fdo_cc' --build="$build" --methods=counters --profile=../autofdo.data \
  --recorded_binary=../autofdo.app
refuse "has no .magic" --methods=magic
refuse '--keep takes plain or' --keep=magic
refuse 'given twice' --binary='./my app'
refuse 'no CMake, Meson'
expect_refusal 'is no ELF' fdo_optimize --binary=main.c --train=true --build=true
expect_equal "$(list_files)" "$before" 'the files after those runs'
for file in build.sh report.json counters.afdo; do
  mkdir "../with $file" && echo mine >"../with $file/$file"
  refuse "$file: is not from fdo_optimize" --build="$build" --out="../with $file"
done

echo "a folder that the second release wrote"
mkdir ../released && cd ../released
tar xf "$testdata/second-release/project.tar.gz"
fdo/build.sh
expect_equal "$(./app 10)" 61 'the output of its build'
build='gcc -O2 -DOWN_FLAG $FDO_FLAGS main.c work.c -o app'
fdo_optimize --check --profile=fdo/counters.afdo --binary=app --build="$build" >checked 2>&1 ||
  fail "$(cat checked)"
optimize ./app app --build="$build"
expect_applied
fdo/build.sh 2>log
expect_match log 'counters.afdo was applied'
