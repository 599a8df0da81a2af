#!/bin/bash
# A recording says how much work it stands for, and weighs as much in a sum.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/record_lib.sh
source "$source_dir/tests/record_lib.sh"
need gcc perf record_branches

gcc -w -O1 -g "$source_dir/tests/programs/record_work.c" -o work

# stands_for MILLISECONDS RECORDING...: within 20%, as perf reads the periods.
stands_for() {
  local recording sum
  sum=$(for recording in "${@:2}"; do perf script -i "$recording" -F period; done |
    awk '{ sum += $1 } END { printf "%d", sum / 1e6 }')
  ((sum * 10 >= $1 * 8 && sum * 10 <= $1 * 12)) || fail "${*:2} stand for $sum ms, not $1"
}

record_branches --out=dense --overhead=1000 -- ./work first 100
stands_for 100 dense
record_branches --out=thin --overhead=20 --max_pause=1 -- ./work second 1600
stands_for 1600 thin

# Processes that end between two looks count too.
record_branches --out=family --overhead=20 -- sh -c 'for i in 1 2 3 4 5 6 7 8; do ./work first 50; done'
stands_for 400 family

# Attached, and in periods. What the process did before is left out. So is a last period with no
# sample, and the work is long enough for that to be a small part.
mkfifo go
(./work first 600 && touch ready && read -r <go && ./work second 1800 && touch over && read -r <go) &
parent=$!
await test -e ready
record_branches --pid="$parent" --overhead=200 --switch_output=0.5 --out=period &
recorder=$!
has_begun() { grep -qs '^Threads:.2' "/proc/$(tr -d ' ' <"/proc/$recorder/task/$recorder/children")/status"; }
await has_begun
echo >go
await test -e over
kill -TERM "$recorder"
wait "$recorder"
echo >go
stands_for 1800 period.*

# The work differs 16 times, give or take the machine's speed, and the numbers of stacks hardly do.
create_llvm_prof --binary=work --profile=dense,thin --out=direct.prof
total() { awk -F: -v name="$1" '$1 == name { print $2 }' direct.prof; }
(($(total second) > 4 * $(total first) && $(total second) < 64 * $(total first))) ||
  fail "$(total second) is not some 16 times $(total first)"

sample_merger --binary=work --out=dense.txt dense
sample_merger --binary=work --out=thin.txt thin
create_llvm_prof --binary=work --profile=thin.txt,dense.txt --out=apart.prof
cmp direct.prof apart.prof
sed 's/^\(#! branch_weight [^ ]*\) [0-9]*/\1 0/' thin.txt >damaged.txt
expect_refusal 'damaged.txt: a weight' create_llvm_prof --binary=work --profile=damaged.txt --out=no.prof

record_branches --out=exact --every_branch -- ./work first 0
create_llvm_prof --binary=work --profile=thin,exact --out=mixed.prof 2>err
expect_match err 'warning: .*different units'
