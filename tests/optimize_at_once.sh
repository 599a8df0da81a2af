#!/bin/bash
# fdo_optimize times builds at once only where the test allows it, and each run then has its own build.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"
unshare --user --mount --net true || skip 'this needs user namespaces'

new_project at_once
cat >spin.c <<'END'
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 16) {} }
END
gcc spin.c -o app
gcc -g spin.c -o other

compare() {
  fdo_optimize --binary=app --compare=other --cpu_time --test_seconds=0 --json --test="$1" \
    >report.json 2>progress || fail "$(cat progress)"
}

# A pipe is no file, so it can tell which builds ran: the plain one twice and the other once before
# the ten rounds.
export PIPE=$scratch/pipe LOG=$scratch/log
mkfifo "$PIPE"
exec 3<>"$PIPE"
compare './app && if grep -q debug_info app; then echo other; else echo plain; fi >"$PIPE"'
expect_report '[.at_once, .rounds] | tojson' '[true,10]'
echo end >&3
expect_equal "$(sed '/end/Q' <&3 | sort | uniq -c | xargs)" '11 other 12 plain' 'the builds that ran'

compare '[ -e cache ] || echo >cache; ./app'
expect_report .at_once true

echo "a test that writes where nobody looks takes turns, and is not run beside itself"
compare 'echo start >>"$LOG" && ./app && echo end >>"$LOG"'
expect_report '[.at_once, .rounds, .candidates[0].failure] | tojson' '[false,10,null]'
expect_equal "$(paste - - <"$LOG" | uniq -c | xargs)" '23 start end' 'the order of the runs'

compare './app; echo >>"$LOG" && echo written || true'
expect_report '[.at_once, .candidates[0].failure] | tojson' '[false,null]'
