#!/bin/bash
# What fdo_optimize compares and measures, and which build it then leaves. The test commands print
# the measure, so nothing depends on the machine's speed.
# shellcheck source=tests/optimize_lib.sh disable=SC2016
. "$(dirname "$0")/optimize_lib.sh"

new_project compare
for name in app same other; do
  echo "int puts(const char*); int main(void) { puts(\"${name/same/app}\"); }" | gcc -x c - -o $name
done
ln app original
compare() {
  fdo_optimize --binary=app --compare=same --compare=other --test_seconds=0 --json "$@" \
    >report.json 2>progress || fail "$(cat progress)"
  [[ app -ef original ]] || fail 'the binary was not put back'
}
expect_failures() { expect_report '[.candidates[] | .failure // "none"] | join(", ")' "none, $1"; }
expect_compared() { expect_report '[.compared_output, .compared, .not_compared] | tojson' "$1"; }

compare --notiming --test=./app
expect_failures "its output differs from the plain build's"
expect_compared '[true,["output"],[]]'
compare --notiming --test='./app >result; echo $$'
expect_failures "its file result differs from the plain build's"
expect_compared '[false,["file result"],["output"]]'
compare --notiming --test='./app >../outside'
expect_failures "its file ../outside differs from the plain build's"
compare --notiming --test='if cmp -s app original; then echo 1 >result; fi'
expect_failures "its file result differs from the plain build's"
compare --notiming --test='./app >/dev/null'
expect_compared '[false,[],[]]'
compare --notiming --test='cp same app && ./app'
expect_report '.candidates[1].failure | test("--test replaces app")' true
compare --notiming --test='echo $$' --verify=./app
expect_failures "its output differs from the plain build's"

echo "a service runs each build in turn, and its figure is the measure"
serve=(--start='test ! -e serving && ./app >serving' --stop='rm serving'
  --test='echo "9 a second"; if grep -q other serving; then echo "50 a second"; else echo "40 a second"; fi'
  --verify=true --precision=0.5)
compare "${serve[@]}" --rate='([0-9]+) a second'
expect_report '[.candidates[] | .result, (.speedup * 100 | round)] | join(" ")' 'no measurable gain 100 faster 125'
compare "${serve[@]}" --latency='([0-9]+) a second'
expect_report '.candidates[1] | [.result, (.speedup * 100 | round)] | join(" ")' 'slower 80'
expect_refusal 'prints no figure' fdo_optimize --binary=app --compare=same "${serve[@]}" --rate='(x)'
expect_refusal 'one group' fdo_optimize --binary=app --compare=same --test=true --rate=x
[[ ! -e serving ]] || fail 'the service was not stopped'

echo "CPU time that is missed is reported"
compare --cpu_time --test='mkdir started 2>/dev/null && { sleep 600 & echo $! >started/pid; }; true'
kill "$(cat started/pid)"
expect_report .missed_cpu_time true

# race PLAIN PROFILED LAID-OUT FLAG...: the latencies of the builds. Only the stages have debug
# info, and only the layout's are marked.
race() {
  fdo_optimize --binary=app --train='./app 1500000' --train_seconds=0.1 --test_seconds=0 --json \
    --build='gcc -O2 -DOWN_FLAG main.c work.c -o app; case $FDO_FLAGS in *sections*) echo LAID_OUT >>app; esac' \
    --test="if grep -q LAID_OUT app; then echo $3; elif grep -q debug_info app; then echo $2; else echo $1; fi" \
    --latency='(.+)' --verify='./app 10' "${@:4}" >report.json 2>progress || fail "$(cat progress)"
}
expect_left() { expect_report '.winner + " " + (.proven | tostring)' "$1"; }

new_project race
race 10 10 10
expect_left 'counters false'
grep -q debug_info app || fail 'the profiled build was not left'
race 10 11 11
expect_left 'plain false'
! grep -q debug_info app || fail 'a slower build was left'
race 10 9 9 --methods=counters,order
expect_left 'counters true'
expect_report '.candidates[1].result' 'no measurable gain over counters'
race 10 9 8 --methods=counters,order
expect_left 'counters+order true'
grep -q LAID_OUT app || fail 'the layout was not left'

echo "a service is recorded, and the project's libraries are swapped with the program"
new_project library
optimize true app --start='./app 1500000' --stop=true --binary=libwork.so \
  --build='gcc -O2 -shared -fPIC work.c -o libwork.so && gcc -O2 -DOWN_FLAG main.c ./libwork.so -o app'
expect_applied
grep -q debug_info libwork.so || fail 'the second binary was not left'
optimize ./app app --test='grep -c debug_info libidle.so; true' \
  --build='gcc -O2 -shared -fPIC work.c -o libidle.so && gcc -O2 -DOWN_FLAG main.c work.c -o app'
expect_report '.winner + ": " + .candidates[0].failure' "plain: its output differs from the plain build's"
! grep -q debug_info libidle.so || fail "a candidate's library was left"
