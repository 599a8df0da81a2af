#!/bin/bash
# fdo_optimize with --build: what it chooses, what it leaves, and how it fails.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"

new_project "it's a \$(project)"
build='echo "$FDO_FLAGS" >>builds; gcc -O2 -DOWN_FLAG="a b" $FDO_FLAGS main.c work.c -o "my app"'
run() { optimize "'./my app'" 'my app' --build="$build" --methods=autofdo "$@"; }
is_plain() { ! grep -q debug_info 'my app'; }

fdo_optimize --build="$build" --train=true --binary='my app' --compiler=gcc --dry_run >../steps
expect_match ../steps 'FDO_FLAGS=.*-fprofile-use'
expect_no_match ../steps '-fauto-profile'
expect_equal "$(echo *)" 'main.c main.rs work.c' 'the files after --dry_run'

# Only the stages have debug info, so these commands decide which build is the faster.
slow_if_plain="'./my app' 10; grep -q debug_info 'my app' || './my app' 200000 >/dev/null"
for method in counters autofdo; do
  rm -rf fdo ../copy
  optimize "'./my app'" 'my app' --build="$build" --methods=$method --test="$slow_if_plain" \
    --cpu_time
  expect_report .winner $method
  expect_applied
  is_plain && fail 'the winner was not left'
  expect_equal "$(echo *)" 'builds fdo main.c main.rs my app progress report.json work.c' 'the files'

  # The script needs none of our tools, and gives the same code from another place.
  objcopy -O binary -j .text 'my app' ../chosen.text
  cp -r . ../copy
  (cd / && PATH=/usr/bin:/bin "$scratch/copy/fdo/build.sh")
  objcopy -O binary -j .text '../copy/my app' ../again.text
  cmp ../chosen.text ../again.text
  expect_equal "$('../copy/my app' 10)" 61 'the output of the rebuilt program'
done
expect_equal "$(echo fdo/* fdo/.w*)" 'fdo/autofdo.afdo fdo/build.sh fdo/report.json fdo/.w*' 'fdo'

# The first run is interrupted while it times the builds, and the second has only that left to do.
fdo_optimize --train="'./my app' 1500000" --train_seconds=0.1 --binary='my app' --build="$build" \
  --methods=autofdo --test="if grep -q debug_info 'my app'; then touch waiting; sleep 100; fi" \
  2>interrupted.err &
for _ in {1..600}; do [[ -e waiting ]] || sleep 0.1; done
kill -TERM $!
wait $! && fail 'an interrupted run succeeded'
expect_match interrupted.err 'interrupted; run the same command'
is_plain || fail 'an interrupted run left a stage behind'
rm builds
run --test="grep -c debug_info 'my app'; true"
expect_equal "$(cat builds)" '' 'the flags of the builds after resuming'
expect_no_match progress 'recording --train'
expect_applied
expect_report '.candidates[0].failure' "its output differs from the plain build's"
expect_report .winner plain
is_plain || fail 'a build with other output was left'

# Where the first method of a stage fails, the next takes its place.
mkdir ../broken
printf '#!/bin/sh\nexit 1\n' >../broken/llvm-bolt
chmod +x ../broken/llvm-bolt
PATH=$scratch/broken:$PATH optimize "'./my app'" 'my app' \
  --build="case \$FDO_FLAGS in *coverage*) exit 1; esac; $build"
expect_report '[.candidates[] | .name + if .failure then "!" else "" end] | join(" ")' \
  'counters! autofdo autofdo+bolt! autofdo+order'

# Recordings from elsewhere, twice: the first run replaces the binary that they are of.
FDO_FLAGS=-g sh -c "$build"
record_branches --every_branch -- './my app' 300 >/dev/null 2>&1
for _ in 1 2; do
  fdo_optimize --build="$build" --binary='my app' --profile=perf.data --json --test_seconds=0 \
    --test="! grep -q debug_info 'my app'" >report.json 2>progress
  expect_applied
  expect_report '.candidates[0].failure' '--test fails (exit status 1)'
done

cp 'my app' same
fdo_optimize --binary='my app' --compare=same --test='echo $$' --test_seconds=0 >report 2>progress
expect_match report 'Outputs were NOT compared'
cmp same 'my app'

refuse() { expect_refusal "$1" fdo_optimize --binary='my app' --train=true --methods=autofdo "${@:2}"; }
refuse 'failed \(exit status 3\).*its own words' --build='echo its own words; exit 3'
cmp same 'my app'
refuse 'did not make this file' --build=true
refuse 'no sign of the flags -g' --build='gcc -O2 -DOWN_FLAG main.c work.c -o "my app"'
refuse '--test fails on the plain build' --build="$build" --test=false
refuse '--train spends no time in it' --build="$build" --train_seconds=0
refuse 'is for clang, not GCC' --build="$build" --methods=probes
refuse 'cannot use --profile' --build="$build" --methods=counters --profile=perf.data
refuse "has no .magic" --methods=magic
refuse 'no CMake, Meson'
expect_refusal 'is no ELF' fdo_optimize --binary=main.c --train=true --build=true
cmp main.c "$source_dir/tests/programs/optimize/main.c"
echo mine >build.sh
refuse 'would be replaced' --build="$build" --out=.
