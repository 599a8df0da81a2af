#!/bin/bash
# Many mappings and deep inlining give the right counts in little memory. bench/hard_shapes.sh has
# their times.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/large_inputs.sh
. "$source_dir/tests/large_inputs.sh"
need gcc readelf /usr/bin/time

# TSan keeps four bytes of its own for each that a program uses.
shadow=1
if grep -q __tsan_init "$build_dir/profile_show"; then shadow=5; fi

# within MEGABYTES COMMAND...: that is beyond what the tool takes to start. A sanitizer would
# otherwise hold on to what is freed.
within() {
  local -x ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=1
  /usr/bin/time -f %M -o idle "$2" --version >/dev/null
  /usr/bin/time -f %M -o peak "${@:2}"
  (($(<peak) - $(<idle) < $1 * 1024 * shadow)) || fail "$(<peak) KB for: ${*:2}"
}

echo 'int main(void) {}' | gcc -x c - -o app
pieces_of "$PWD/app" 20000 | write_recording pieces.data
within 300 sample_merger --jobs=1 --binary=app --profile=pieces.data --out=pieces.txt
expect_match pieces.txt '^[0-9a-f]*020:20000$'

growing_mappings 10000 | write_recording growing.data
within 200 profile_show --jobs=1 --json growing.data >shown
expect_match shown '"samples": 10000'
reloaded_mappings 20000 | write_recording reloaded.data
profile_show --json reloaded.data >shown
expect_equal "$(grep -c '"samples": 10000' shown)" 2 "libraries with half of the samples"

inline_chains 1 989 3000 >deep.prof
within 30 profile_show --jobs=1 --function=leaf deep.prof >shown
expect_equal "$(grep -c '^  inlined at f0:1 @ link:1 @ .* @ link:[0-9]*$' shown)" 3000 "copies of leaf"
profile_merger --max_inline_callsite_nesting_level=1 --out=flat.prof deep.prof
expect_match flat.prof '^leaf:15000:15000$'
