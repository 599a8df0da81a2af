#!/bin/bash
# Measures profile_rebase. docs/rebasing.md has the method and the results. Run it from the top of
# the build.
#
#   bench/rebase.sh releases DIR   builds the programs of quality.sh from a fresh, a stale and a
#                                  rebased profile, and prints the overlaps; it can be resumed.
#                                  quality/variants/rebase.sh says where the sources go
#   bench/rebase.sh gains DIR      times those builds
#   bench/rebase.sh speed CONVERTER BINARY RECORDING   times a rebase against a conversion
#
# The settings of quality.sh apply.
export TOOLS=$PWD
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export PROGRAMS=${PROGRAMS:-sqlite json} VARIANTS="stacks stale rebased"

case ${1:-}:$# in
  releases:2)
    "$(dirname "$0")/quality.sh" build "$2"
    printf '| Build | Stale | Rebased |\n|---|---|---|\n'
    for cell in "$2"/*/*/rebased; do
      cell=$(dirname "$cell")
      printf '| %s |' "${cell#"$2"/}"
      for variant in stale rebased; do
        printf ' %s |' "$("$tools/profile_diff" --locations "$cell"/{$variant,stacks}/profile 2>/dev/null)"
      done
      echo
    done
    ;;
  gains:2) "$(dirname "$0")/quality.sh" time "$2" ;;
  speed:4)
    warm "$3" "$4"
    convert=("$tools/$2" --binary="$3" --profile="$4" --out="$work/profile")
    "${convert[@]}" --outline 2>/dev/null
    for ((round = 0; round < ${ROUNDS:-5}; ++round)); do
      measure conversion "${convert[@]}"
      measure binary "$tools/profile_rebase" --from="$3" --to="$3" --out="$work/new" "$work/profile"
      measure outline "$tools/profile_rebase" --to="$3" --out="$work/new" "$work/profile"
    done
    for name in conversion binary outline; do
      echo "$name: $(seconds $name) s, $(megabytes $name) MB," \
        "$(ratio "$(seconds $name)" "$(seconds conversion)") conversions"
    done
    wc -c "$work/profile" "$work/profile.outline" | head -n 2
    ;;
  *) sed -n '5,9s/^# *//p' "$0" >&2 && exit 1 ;;
esac
