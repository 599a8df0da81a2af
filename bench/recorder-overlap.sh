#!/bin/bash
# Prints the share of the executed bytes of code that two sample files have in common.
#
#   bench/recorder-overlap.sh A B
set -euo pipefail
export LC_ALL=C

# Sweeps over the ends of both files' ranges, in address order.
awk -F '[-:]' '
  function number(hex,  i, n) {
    for (i = 1; i <= length(hex); ++i) n = 16 * n + index("123456789abcdef", substr(hex, i, 1))
    return n
  }
  FNR == 1 { ++file; last = $1 + 1; next }
  FNR <= last {
    printf "%.0f %d %s\n%.0f %d -%s\n", number($1), file, $3, number($2) + 1, file, $3
  }' "$1" "$2" | sort -n | awk '
  { size[NR] = $1 - at; a[NR] = count[1]; b[NR] = count[2]; at = $1; count[$2] += $3
    all_a += size[NR] * a[NR]; all_b += size[NR] * b[NR] }
  END {
    for (i = 1; i <= NR; ++i) {
      shared += size[i] * (a[i] / all_a < b[i] / all_b ? a[i] / all_a : b[i] / all_b)
    }
    print shared
  }'
