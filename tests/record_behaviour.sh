#!/bin/bash
# A program prints the same and ends the same under the recorder as it does alone.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc record_branches
ulimit -c 0

gcc -w -O1 -g -pthread "$source_dir/tests/programs/record_subject.c" -o subject
gcc -w -O1 -g -pthread -DPLUGIN -shared -fPIC "$source_dir/tests/programs/record_subject.c" -o plugin.so
gcc -O2 "$source_dir/tests/programs/record_instructions.c" -lm -o instructions

# behaves_alike RECORDER-FLAG STATUS COMMAND...
behaves_alike() {
  local flag=$1 expected=$2 alone=0 recorded=0
  shift 2
  rm -f perf.data
  { "$@" >alone.out || alone=$?; } 2>/dev/null
  { record_branches "$flag" -- "$@" >recorded.out || recorded=$?; } 2>recorded.err
  [[ $expected == any ]] || expect_equal "$alone" "$expected" "status of $* alone"
  expect_equal "$recorded" "$alone" "status of $* with $flag ($(cat recorded.err))"
  diff alone.out recorded.out || fail "output of $* with $flag"
  [[ -s perf.data ]] || fail "no recording of $* with $flag"
}

# has_run BINARY FUNCTION...
has_run() {
  local function
  create_llvm_prof --binary="$1" --profile=perf.data --out=profile.txt 2>convert.err ||
    fail "$(cat convert.err)"
  for function in "${@:2}"; do expect_match profile.txt "^$function:[1-9]"; done
}

for mode in "--overhead=1000 50000000" "--every_branch 20000"; do
  read -r flag work <<<"$mode"
  behaves_alike "$flag" 0 ./subject threads "$((work / 2))"
  has_run subject in_thread
  behaves_alike "$flag" any ./subject family "$work"
  has_run subject in_fork in_exec
  has_run plugin.so in_plugin
  for scenario in signals job_control waits transfers blocked_read; do
    behaves_alike "$flag" 0 ./subject "$scenario" "$((work / 2))"
  done
  behaves_alike "$flag" 139 ./subject null_write "$work"
  has_run subject in_main
  behaves_alike "$flag" 136 ./subject division "$((work / 10))"
  behaves_alike "$flag" 134 ./subject aborts "$((work / 10))"
  (
    trap '' HUP PIPE CHLD
    behaves_alike "$flag" 0 ./subject inheritance 0 <&- 7</dev/null
  )
done

# With --every_branch, the program's results are the emulator's.
behaves_alike --every_branch 0 ./instructions
behaves_alike --every_branch 0 sh -c 'seq 3000 | sort -r | gzip | sha256sum'
