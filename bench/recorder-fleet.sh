#!/bin/bash
# Records a control group with --switch_output while its load changes in six known steps, and adds
# the recordings with scripts/fleet.sh after each step. Prints the recorder's memory, and each step's
# share of the requests and of the sum. Run it as root from the top of the build.
#
#   bench/recorder-fleet.sh NEW-CONTROL-GROUP [SECONDS]
#
# It makes and removes that directory, such as /sys/fs/cgroup/trial. SECONDS (default: 3600) is a
# multiple of 60. The service starts a new worker every ten seconds.
set -euo pipefail
export LC_ALL=C PATH=$PWD:$PATH
bench=$(cd "$(dirname "$0")" && pwd)
group=${1:?usage: $0 NEW-CONTROL-GROUP [SECONDS]}
seconds=${2:-3600}
rates=(10 40 5 20 60 15) # Requests a second, of about a millisecond each.
mkdir "$group"
work=$(mktemp -d)
trap 'xargs -r kill <"$group/cgroup.procs"; wait; rmdir "$group"; rm -rf "$work"' EXIT
cd "$work"
gcc -O1 -g "$bench/recorder-fleet.c" -o worker

(
  echo $BASHPID >"$group/cgroup.procs"
  sleep 2
  for step in "${!rates[@]}"; do
    for ((i = 0; i < seconds / 60; ++i)); do ./worker "$step" $((10 * rates[step])) 10; done
  done
) &
sleep 1
record_branches --cgroup="$group" --delay=1 --switch_output=$((seconds / 30)) --out=app 2>said &
recorder=$!
sleep 1
read -r tracer _ <"/proc/$recorder/task/$recorder/children" || true

add() { printf '%s\n' app.* | "$bench/../scripts/fleet.sh" worker sum.samples reduced 2>added || cat added; }
for ((twelfth = 1; twelfth < 12; ++twelfth)); do
  sleep $((seconds / 12))
  echo "$((twelfth * seconds / 12)) s: $(awk '/^Vm(RSS|HWM)/ { printf "%s %d kB, ", $1, $2 }' \
    "/proc/$tracer/status")$(find "/proc/$tracer/fd" -type l | wc -l) open files"
  ((twelfth % 2)) || add
done
wait "$recorder" # It ends when the control group is empty.
add

awk '/ followed / { sub(/.* followed /, ""); samples += $1; ++recordings }
     / overhead / && /measured/ { if ($4 + 0 > most) most = $4 + 0 }
     END { print recordings " recordings, " samples " samples, overhead at most " most "%" }' said
create_llvm_prof --binary=worker --profile=sum.samples --out=- 2>/dev/null |
  awk -F: -v list="${rates[*]}" '
    /^step/ { sum += total[substr($1, 5) + 1] = $2 }
    END {
      for (steps = i = split(list, rate, " "); i > 0; --i) rates += rate[i]
      for (i = 1; i <= steps; ++i) {
        printf "step %d: %.1f%% of the requests, %.1f%% of the sum\n", i, 100 * rate[i] / rates,
               100 * total[i] / sum
      }
    }'
