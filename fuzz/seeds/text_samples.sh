#!/bin/bash
# Writes seeds for fuzz_text_samples into DIR. Run it from the build directory.
set -euo pipefail
code=$(readelf -lW fuzz_text_samples 2>/dev/null | awk '/ R E / { print $2 }') || true
printf -v a %x $((${code:-0x200000} + 16))
printf -v b %x $((${code:-0x200000} + 48))
printf '%s\n' 1 "$a-$b:5" 1 "0x$a:2" 2 "$b->$a:5" "0->$a:1" >"$1/plain"
printf '%s\r\n' '# no plain samples' 1 10-20:5 1 '20->10:5' >"$1/two-blocks"
printf '%s\n' 0 0 1 "$b->$a:5" '#! fdo-tools 1' '#! build_id ab12' '#! source 1f' \
  "#! mispredicted $b->$a:1" "#! unfollowed $b->$a:2" '#! end' >"$1/trailer"
