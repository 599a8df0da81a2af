#!/bin/bash
# Measures fdo_optimize on the programs of bench/quality.sh, whose steps and settings it takes. Like
# that, it goes on where an earlier run stopped. Run it from the top of the build.
#
#   bench/optimize.sh stages STEP DIR   what it leaves, and each stage, against instrumentation
#   bench/optimize.sh clang STEP DIR    each of the methods for clang
#   bench/optimize.sh itself RUNS COMMAND BINARY [FLAG...]
#                                       how often a build is found to be faster than itself
set -euo pipefail
quality=$(dirname "$0")/quality.sh

case ${1:-} in
  stages)
    VARIANTS=${VARIANTS:-instrumented instrumented_bolt compiled laid_out optimized} \
      exec "$quality" "${@:2}"
    ;;
  clang)
    methods='samples inference accurate discriminators probes contexts second_pass'
    COMPILERS=${COMPILERS:-clang-19 clang-22} VARIANTS=${VARIANTS:-instrumented $methods} \
      exec "$quality" "${@:2}"
    ;;
  itself)
    for ((run = 0; run < $2; ++run)); do
      ./fdo_optimize --test="$3" --binary="$4" --compare="$4" --json "${@:5}" 2>/dev/null |
        jq -r '.candidates[0].result'
    done | sort | uniq -c
    ;;
  *)
    echo "usage: optimize.sh stages|clang STEP DIR, or itself RUNS COMMAND BINARY" >&2
    exit 1
    ;;
esac
