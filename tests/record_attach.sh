#!/bin/bash
# The recorder attaches to running processes, records a window of time, and leaves them as they were.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/record_lib.sh
source "$source_dir/tests/record_lib.sh"
need gcc record_branches

gcc -w -O1 -g -pthread "$source_dir/tests/programs/record_witness.c" -o witness
gcc -w -O0 -g -pthread "$source_dir/tests/programs/record_witness.c" -o other

# has_computed BINARY RECORDING
has_computed() {
  create_llvm_prof --binary="$1" --profile="$2" --out=profile.txt 2>convert.err ||
    fail "$(cat convert.err err)"
  expect_match profile.txt '^compute:[1-9]'
}

is_left_alone() {
  expect_match "/proc/$1/status" '^TracerPid:.0$'
  expect_match "/proc/$1/status" '^State:.[RSD]'
}

# The file that runs is replaced by another build, as by an upgrade.
cp witness upgraded
./upgraded service 60000 >service.out &
service=$!
await runs "$service" upgraded
rm upgraded
cp other upgraded
record_branches -p "$service" --duration=0.4 --overhead=200 2>err
has_computed witness perf.data
expect_match err 'measured overhead [0-9.]+%; longest pause [0-9.]+ ms'
is_left_alone "$service"

# Ctrl-C ends the recording, and not the service.
rm perf.data
set -m
record_branches --pid="$service" --switch_output=0.2 --overhead=200 --out=period 2>err &
recorder=$!
set +m
has_periods() { (($(compgen -G 'period.*' | wc -l) >= 2)); }
await has_periods
kill -INT -- "-$recorder"
wait "$recorder"
for recording in period.*; do expect_match <(echo "$recording") '^period\.[0-9]{16}$'; done
periods=(period.*)
for recording in "${periods[@]:0:2}"; do has_computed witness "$recording"; done
is_left_alone "$service"

# Killing the tracer leaves no mark either. scripts/recorder-kills.sh does it a thousand times.
for delay in 0.02 0.04 0.06; do
  record_branches --pid="$service" --overhead=1000 2>err &
  recorder=$!
  await grep -q . "/proc/$recorder/task/$recorder/children"
  sleep "$delay"
  kill -KILL "$(tr -d ' ' <"/proc/$recorder/task/$recorder/children")"
  wait "$recorder" && fail "the recorder succeeded without its tracer"
  is_left_alone "$service"
done

expect_refusal 'would replace' record_branches --pid=$$ --out="$BASH"
expect_refusal 'only one of' record_branches --pid="$service" -- true
expect_refusal 'does not sample' record_branches --pid="$service" --every_branch
expect_refusal 'takes process ids' record_branches --pid=nginx
expect_refusal 'takes process ids' record_branches --pid=
expect_refusal 'not a control group' record_branches --cgroup="$PWD"
expect_refusal 'out of range' record_branches --pid="$service" --duration=-1
expect_refusal 'out of range' record_branches --pid="$service" --max_pause=0
gcc -w -O1 -pthread "$source_dir/tests/programs/record_subject.c" -o subject
expect_refusal "cannot trace process $service.*CAP_SYS_PTRACE.* -p $service" \
  ./subject without_ptrace 0 record_branches --pid="$service"
touch stop
wait "$service"
expect_no_match service.out .
expect_refusal "no process $service" record_branches --pid="$service"
rm stop

# A child that starts later is recorded, and the recording ends with its parent.
mkfifo go
(read -r <go && ./other computes 400 && true) &
parent=$!
record_branches --pid="$parent" --overhead=200 2>err &
recorder=$!
await grep -q . "/proc/$recorder/task/$recorder/children"
echo >go
wait "$recorder"
has_computed other perf.data

# A directory with a list of processes stands in for a control group, which takes root to make.
./witness computes 60000 &
member=$!
mkdir -p group/inner
: >group/cgroup.procs
expect_refusal 'has no process' record_branches --cgroup="$PWD/group"
echo "$member" >group/inner/cgroup.procs
record_branches --cgroup="$PWD/group" --duration=0.3 --overhead=200 2>err
has_computed witness perf.data
kill "$member"

# A window leaves out what comes before and after. The recording appears when it closes.
rm perf.data
cp other late
record_branches --delay=1 --duration=0.4 --overhead=200 -- \
  sh -c './other computes 200; timeout 60 sh -c "until [ -e perf.data ]; do ./witness computes 100; done"
         ./late computes 100; exit 3' 2>err && fail "the program's status was lost"
has_computed witness perf.data
profile_show perf.data >shown
expect_no_match shown '/(other|late) '

# The recorder and profile_show agree on what is too few, although there are many stacks.
record_branches --duration=0.15 --max_pause=50 --overhead=200 -- ./witness computes 200 2>err
expect_match err 'too few'
profile_show perf.data >shown
expect_match shown 'too few samples'
