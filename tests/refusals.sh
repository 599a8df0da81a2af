#!/bin/bash
# What cannot give a good profile is refused or warned about, and earlier output survives.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need readelf

builds_right app "${gcc[@]}"
expect_equal "$(grep -c 'too few samples' out.err)" 1 'warnings of too few samples'
id_of() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

# refused PATTERN FLAG...
refused() {
  local pattern=$1 tool
  shift
  for tool in create_llvm_prof create_gcov; do
    echo earlier >kept
    expect_refusal "$pattern" $tool --out=kept "$@"
    expect_equal "$(cat kept)" earlier 'the earlier output'
  done
}

mkdir rebuilt bare
"${gcc[@]}" -DROUNDS=401 "$known" "$known_main" -o rebuilt/app
refused "$(id_of rebuilt/app).*$(id_of app).*rebuilt.*--ignore_build_id" \
  --binary=rebuilt/app --profile=app.data
converts_right --binary=rebuilt/app --profile=app.data --ignore_build_id

# With no build ids, only the code itself can show that it is another build.
reshape_recording app.data nameless.data no-ids
"${gcc[@]}" -O0 "$known" "$known_main" -o rebuilt/app
mv app ran
refused 'not the build that was recorded' --binary=rebuilt/app --profile=nameless.data
mv ran app

strip --strip-debug app -o bare/app
refused 'no debug info.*build it with -g' --binary=bare/app --profile=app.data
"${gcc[@]}" "$known" "$known_main" -DROUNDS=1 -o idle
refused "no samples in idle.*% $PWD/app" --binary=idle --profile=app.data
refused 'swapped' --binary=app.data --profile=app
refused 'swapped' --binary=app --profile=app
: >empty
refused 'empty: the file is empty' --binary=app --profile=empty
refused 'empty: the file is empty' --binary=empty --profile=app.data
refused 'known_counts.c: is not a perf.data file' --binary=app --profile="$known"
refused 'missing: cannot open' --binary=app --profile=missing
head -c 5000 app >bare/app
refused 'cut off or damaged' --binary=bare/app --profile=app.data
head -c 60 app.data >short.data
refused 'short.data' --binary=app --profile=short.data
printf '1000000000000\n10-20:1\n' >claims.txt
refused 'claims.txt.*1 of 1000000000000 ranges' --binary=app --profile=claims.txt
refused 'unknown flag' --binary=app --profile=app.data --colour

converts_right -binary app -gcov_version 2 -profile=app.data --use_discriminator_encoding
expect_match out.err 'gcov_version has no effect'

good=(create_llvm_prof --binary=app --profile=app.data)
expect_refusal 'nowhere/out.*No such file' "${good[@]}" --out=nowhere/out
expect_refusal 'No space left' "${good[@]}" --out=/dev/full
expect_refusal 'app.data' "${good[@]}" --out=app.data
echo earlier >kept
status=0
# Given a temporary directory, TSan writes a file there before main, and dies of the limit.
(ulimit -f 0 && TMPDIR=nowhere exec "${good[@]}" --out=kept 2>&1) | cat >limited.err || status=$?
expect_equal $status 1 'the status when the output does not fit'
expect_match limited.err 'kept: cannot write'
expect_equal "$(cat kept)" earlier 'the earlier output'

clang-19 -O2 -gline-tables-only -fno-unroll-loops "$known" "$known_main" -o lines
record lines
convert --binary=lines --profile=lines.data
expect_equal "$(grep -c 'warning: .*add -fdebug-info-for-profiling' out.err)" 1 'such warnings'
# With no prologue, the function's first line is its loop's, one above the call.
expect_match out.prof '^ 1: 400 often:300 seldom:100$'
builds_right proper "${clang[@]}" -gline-tables-only
expect_no_match out.err fdebug-info-for-profiling

gcc -O2 -c "$known" -o hidden.o
"${gcc[@]}" hidden.o "$known_main" -o partly
record partly
convert --binary=partly --profile=partly.data
expect_match out.err 'warning: .*9[0-9.]+% of its ranges are in code with no debug info'
