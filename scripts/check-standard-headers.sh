#!/bin/bash
# Fails if a source uses one of these standard names and does not get its header. Precompiled headers
# and joined folders hide that, and the plain `make` would break. Run it from the top of the source.
# Usage: scripts/check-standard-headers.sh BUILD-DIRECTORY
set -euo pipefail
# Each is NAME, or NAME:HEADER. Some come from a private header of libstdc++, such as stl_map.h.
names='accumulate:numeric array async:future bitset bit_ceil:bit chrono countr_zero:bit deque
  exchange:utility filesystem function ifstream:fstream iota:numeric jthread:thread map mutex
  ofstream:fstream optional popcount:bit priority_queue:queue queue set span thread unordered_map
  unordered_set variant views:ranges'

git ls-files '*.cc' ':!testdata' ':!tests/programs' ':!bench' |
  xargs g++ -std=c++20 -M -MG -MT source -DGLOG_USE_GLOG_EXPORT -I. -I"$1" \
    -isystem "$(llvm-config-19 --includedir)" |
  sed -z 's/\\\n//g; s,bits/utility.h,,g' | awk -v names="${names//$'\n'/}" '
    BEGIN { split(names, pairs) }
    {
      for (text = ""; (getline line <$2) > 0;) text = text " " line
      close($2)
      for (i in pairs) {
        parts = split(pairs[i], part, ":")
        if (text !~ "std::" part[1] "[^_a-z]") continue
        if (($0 " ") ~ "/c[+][+]/[0-9]+/(bits/)?(st[dl]_)?" part[parts] "([.]h)? ") continue
        print $2 ": include <" part[parts] ">"
        failed = 1
      }
    }
    END { exit failed }'
