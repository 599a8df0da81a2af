#!/bin/bash
# Runs bench/recorder.sh on two programs whose time is spread over much code: Debian's perl, and
# GCC's cc1. Run it from the top of the build.
#
#   bench/recorder-wide.sh DIRECTORY [perl] [cc1]
#
# The exact counts of one round of each come from --every_branch, which needs a few GB in DIRECTORY
# for a moment. They are kept there for the next run. The sampled runs repeat that round.
set -euo pipefail
bench=$(dirname "$0")
directory=${1:?usage: $0 DIRECTORY [perl] [cc1]}
shift
(($#)) || set -- perl cc1
mkdir -p "$directory"
export PERL_HASH_SEED=1

for name; do
  if [[ $name == perl ]]; then
    BINARY=$(command -v perl)
    round=("$BINARY" "$bench/recorder-workload.pl")
    repeats=20
  else
    BINARY=$(gcc -print-prog-name=cc1)
    gcc -E "$bench/../tests/programs/record_subject.c" -o "$directory/input.i"
    round=("$BINARY" -quiet -w -O2 -fpreprocessed "$directory/input.i" -o /dev/null)
    repeats=20
  fi
  if [[ ! -e $directory/$name.samples ]]; then
    ./record_branches --every_branch --out="$directory/exact.data" -- "${round[@]}" >/dev/null
    ./sample_merger --binary="$BINARY" --profile="$directory/exact.data" \
      --out="$directory/$name.samples"
    rm "$directory/exact.data"
  fi
  echo "$name"
  # shellcheck disable=SC2016
  BINARY=$BINARY "$bench/recorder.sh" "$directory/$name.samples" \
    bash -c 'for ((i = 0; i < $0; ++i)); do "$@"; done' "$repeats" "${round[@]}"
done
