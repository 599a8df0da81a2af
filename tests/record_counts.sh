#!/bin/bash
# Our converters, perf and llvm-profgen all read the recorder's files, and find the true counts.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
profgen=${LLVM_BINDIR:-/usr/lib/llvm-19/bin}/llvm-profgen
need clang-19 perf "$profgen" record_branches

# llvm-profgen knows one load address, which a fork keeps.
clang-19 -O1 -g -fdebug-info-for-profiling -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer \
  -fno-optimize-sibling-calls -pthread "$source_dir/tests/programs/record_counts.c" -o program

entries() { awk -F: -v name="$2" '$1 == name { print $3 }' "$1"; }
first_line() { awk -v name="$2:" 'found { print $2; exit } index($1, name) == 1 { found = 1 }' "$1"; }

convert() {
  create_llvm_prof --binary=program --profile=perf.data --ignore_stack_samples --out=ours.txt
  # It would take the build's directory perf/ for the program.
  PATH=${PATH#"$build_dir":} "$profgen" --binary=program --perfdata=perf.data --format=text --ignore-stack-samples \
    --output=theirs.txt
}

# near ACTUAL EXPECTED WHAT: within 5%.
near() { (($2 > 300 && $1 * 100 > $2 * 95 && $1 * 100 < $2 * 105)) || fail "$3: $1 is not near $2"; }

for flag in --nocall_graph --call_graph; do
  record_branches --every_branch "$flag" -- ./program 1000
  convert
  for profile in ours.txt theirs.txt; do
    expect_equal "$(entries $profile leaf)" 30003 "calls of leaf in $profile with $flag"
    expect_equal "$(first_line $profile leaf)" 30003 "runs of leaf's line in $profile with $flag"
    expect_equal "$(entries $profile thrice)" 3001 "calls of thrice in $profile with $flag"
  done

  record_branches --overhead=1000 "$flag" -- ./program 3000000
  convert
  for profile in ours.txt theirs.txt; do
    near "$(entries $profile leaf)" "$(($(entries $profile thrice) * 10))" "$profile with $flag"
    near "$(entries $profile seven_times)" "$(entries $profile thrice)" "$profile with $flag"
  done
done

# Every sampled chain through these functions is one that the program has.
perf script -F ip,sym | awk -v RS= '{ print $2, $4, $6 }' | sort -u >chains
expect_match chains '^seven_times run '
grep -E '^(thrice|seven_times|leaf) ' chains >inner || true
expect_no_match <(grep -Ev '^(leaf )?(thrice|seven_times) (run|handler)' inner) .

perf buildid-list >ids
expect_match ids "^$(readelf -n program | awk '/Build ID/ { print $3 }') .*/program$"
create_gcov --binary=program --profile=perf.data --gcov=program.afdo --gcov_version=2
dump_gcov program.afdo >gcov.txt
expect_match gcov.txt seven_times

# Processes of one build share rewritten code, wherever they load it. A new build in the same inode,
# whose code differs in one constant, must not.
for times in 7 4; do
  sed "s/seven_times, 7/seven_times, $times/" "$source_dir/tests/programs/record_counts.c" |
    clang-19 -O1 -g -fno-unroll-loops -fPIE -pie -pthread -Wl,--build-id -x c - -o "build$times"
done
record_branches --overhead=1000 -- sh -c \
  'cp build7 app && ./app 1000000 && ./app 1000000 && cp build4 app && ./app 1000000 && ./app 1000000'
for times in 7 4; do
  create_llvm_prof --binary="build$times" --profile=perf.data --out=ours.txt
  near "$(entries ours.txt leaf)" "$(($(entries ours.txt thrice) * (3 + times)))" "build$times"
done
