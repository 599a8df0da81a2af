#!/bin/bash
# The recorder is interrupted, killed, refused and misused.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/record_lib.sh
source "$source_dir/tests/record_lib.sh"
need gcc script record_branches

gcc -w -O1 -g -pthread "$source_dir/tests/programs/record_subject.c" -o subject
gcc -w -O1 -g -pthread "$source_dir/tests/programs/record_witness.c" -o witness

# start FLAG WORK [SIGNAL-TO-HANDLE]: starts a job, as a shell on a terminal would.
start() {
  rm -f stop out
  echo earlier >perf.data
  set -m
  env --default-signal record_branches "$1" -- ./subject until_stopped "${@:2}" >out 2>err &
  set +m
  recorder=$!
  await grep -qs running out
  read -r _ program tracer <out
}

# ends_with STATUS
ends_with() {
  local status=0
  wait "$recorder" 2>/dev/null || status=$?
  expect_equal "$status" "$1" "exit status ($(cat err))"
}

is_whole() {
  create_llvm_prof --binary=subject --profile=perf.data --out=profile.txt 2>convert.err
  expect_match profile.txt '^in_main:[1-9]'
  expect_no_match convert.err 'cut off|killed|unfinished'
}

# goes_on_alone: the program still runs, untraced, and ends well.
goes_on_alone() {
  await is_gone "$tracer"
  expect_match "/proc/$program/status" '^TracerPid:.0$'
  touch stop
  await grep -q 'finished after 0' out
  expect_no_match out wrong
  expect_equal "$(cat perf.data)" earlier "the earlier recording"
}

# Under --every_branch a thread is often stopped for us, but then it soon has another turn.
is_suspended() {
  local before
  before=$(cat "/proc/$1/schedstat")
  sleep 0.05
  in_state "$1" Tt && [[ $(cat "/proc/$1/schedstat") == "$before" ]]
}

for mode in "--overhead=1000 400000" "--every_branch 2000"; do
  read -r flag work <<<"$mode"

  # Ctrl-C goes to the whole job.
  start "$flag" "$work" 2
  kill -INT -- "-$recorder"
  ends_with 0
  expect_match out 'finished after 1 signals'
  is_whole

  # A signal for the recorder alone is passed on, and ends both.
  start "$flag" "$work"
  kill -TERM "$recorder"
  ends_with 143
  is_whole

  # Ctrl-Z, then fg.
  start "$flag" "$work"
  kill -TSTP -- "-$recorder"
  await in_state "$recorder" T
  await in_state "$program" Tt
  kill -CONT -- "-$recorder"
  await in_state "$program" RSt

  # Whichever of the two is stopped, both stop, and both go on.
  for stop in "TSTP $recorder" "STOP $recorder" "STOP $program"; do
    await in_state "$recorder" RS
    kill -"${stop% *}" "${stop#* }"
    await in_state "$recorder" T
    await is_suspended "$program"
    kill -CONT "${stop#* }"
    await in_state "$program" RS
  done
  touch stop
  await is_gone "$recorder"
  expect_match out 'finished after 0'
  is_whole

  start "$flag" "$work"
  kill -KILL "$recorder"
  ends_with 137
  goes_on_alone
done

start --overhead=1000 400000
kill -KILL "$tracer"
ends_with 1
expect_match err 'tracing process was killed'
goes_on_alone

echo typed | script -qec 'record_branches --out=short.data -- ./subject terminal 0' /dev/null >out
expect_match out '^1 1 typed'
expect_match out 'too few'

# A program that makes itself a process group still gets the job's signals and its terminal.
rm -f stop out
set -m
env --default-signal record_branches --out=short.data -- ./witness own_group 60000 >out 2>err &
set +m
recorder=$!
await grep -qs running out
kill -TERM -- "-$recorder"
ends_with 143
echo typed | timeout 60 script -qec \
  'exec record_branches --out=short.data -- ./witness own_group 0' /dev/null >out
expect_match out '^read typed'

# A full disk loses the recording, but not the run.
./subject threads 100000 >expected
(
  ulimit -f 100
  expect_refusal 'perf.data: cannot write' record_branches --every_branch -- ./subject threads 100000
)
diff expected refusal.out

expect_refusal "ptrace is forbidden.* perf record .*-o perf.data -- touch 'it ran'" \
  ./subject without_ptrace 0 record_branches -- touch 'it ran'
expect_refusal 'cannot write' record_branches --out=missing/perf.data -- touch 'it ran'
expect_refusal 'standard output belongs' record_branches --out=- -- touch 'it ran'
expect_refusal 'out of range' record_branches --overhead=0 -- touch 'it ran'
[[ ! -e 'it ran' ]] || fail "the program ran although the recorder refused"
expect_refusal 'missing: cannot run: No such file' record_branches -- ./missing
expect_refusal 'would replace' record_branches --out=subject -- ./subject threads 1
expect_refusal 'no program' record_branches
expect_equal "$(cat perf.data)" earlier "the earlier recording"
