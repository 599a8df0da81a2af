# shellcheck shell=bash
# Sourced after lib.sh by the tests that read gcov profiles back.

# runs_of PROFILE NAME OFFSET: how often that line ran, in all copies of the function.
runs_of() {
  profile_show --json --function="$2" "$1" | jq --argjson offset "$3" \
    '[.details[] | [.body[] | select(.offset == $offset) | .count] | max] | add'
}

# expect_alike PROFILE PROFILE LEAST: the overlap of their locations.
expect_alike() {
  local overlap
  overlap=$(profile_diff --locations "$1" "$2" 2>/dev/null)
  awk "BEGIN { exit !($overlap >= $3) }" || fail "$1 and $2 overlap by $overlap, less than $3"
}
