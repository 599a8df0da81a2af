#!/bin/bash
# A program that looks for the recorder finds no trace of it. MILLISECONDS lengthens each search.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc timeout record_branches
ulimit -c 0

gcc -w -O1 -g -pthread "$source_dir/tests/programs/record_witness.c" -o witness

# sees_nothing SCENARIO RECORDER...
sees_nothing() {
  local status=0
  timeout -s KILL 60 "${@:2}" -- ./witness "$1" "${MILLISECONDS:-250}" >out 2>err || status=$?
  expect_equal "$status $(head -n 5 out)" "0 " "$1 under ${*:2} ($(cat err))"
}

often=(record_branches --overhead=1000)
for scenario in exec_from_thread wait_reports filtered_transfers filtered_sleeps hail_of_signals copies \
  supplied_pages signal_masks sequences debugger handled_signal timed_bystander alarm_before_wait alarm_beside_thread; do
  sees_nothing "$scenario" "${often[@]}"
  sees_nothing "$scenario" ./witness without_timers 0 "${often[@]}"
done
for scenario in splices packet_batches stream_batches late_wakings; do
  sees_nothing "$scenario" ./witness without_timers 0 "${often[@]}"
done
sees_nothing full_signal_queue "${often[@]}"
sees_nothing ignored_signal "${often[@]}" --allow_eintr

# A main thread is sampled where no signal could harm another thread, or where the user allows that.
has_computed() {
  create_llvm_prof --binary=witness --profile=perf.data --out=profile.txt
  expect_match profile.txt '^compute:[1-9]'
  expect_no_match err 'not taken'
}
MILLISECONDS=500 sees_nothing safe_bystanders "${often[@]}"
has_computed
MILLISECONDS=500 sees_nothing fragile_bystander "${often[@]}"
expect_match err 'warning: .*not taken.*--allow_eintr'
MILLISECONDS=500 sees_nothing fragile_bystander "${often[@]}" --allow_eintr
has_computed

for scenario in ignored_signal wait_reports filtered_transfers filtered_sleeps supplied_pages sequences; do
  sees_nothing "$scenario" record_branches --every_branch
done
MILLISECONDS=1500 sees_nothing hail_of_signals record_branches --every_branch

# What --every_branch cannot follow is refused by name, and runs to its end all the same.
expect_refusal 'uses ptrace itself' timeout -s KILL 60 record_branches --every_branch -- \
  ./witness debugger 0
expect_no_match refusal.out .
expect_refusal 'restartable sequence' timeout -s KILL 60 record_branches --every_branch -- \
  ./witness shared_sequences 0
expect_no_match refusal.out .

mkfifo pipe
for flag in --noevery_branch --every_branch; do
  rm -f stop
  (cat pipe && touch stop) &
  record_branches "$flag" -- ./witness closes 20000 5>pipe >out 2>err &
  wait
  expect_no_match out .
done
