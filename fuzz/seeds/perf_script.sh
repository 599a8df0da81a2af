#!/bin/bash
# Writes seeds for fuzz_perf_script into the directory $1.
set -euo pipefail
mkdir -p "$1"
mapping='PERF_RECORD_MMAP2 7/7: [0x555555555000(0x2000) @ 0x1000 08:01 1 1]: r-xp /bin/my app'
entry='0x555555555140/0x555555555120'
printf '%s/P/-/-/1/  %s/M/X/A/12/COND/- ' "$entry"{,,,,,} >"$1/branches"
printf '\t%16x\n\t%16x\n %s\n' 0x401000 0x7f0000001234 "$entry" >"$1/frames"
printf '%s\n3\n    555555555122 %s/P/-/-/0/COND/SPEC_WRONG_PATH\n' "$mapping" "$entry" >"$1/repeats"
cat >"$1/columns" <<END
# comment
 swapper 0 0.000000: PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x1000) @ 0xffffffff81000000]: x [kernel.kallsyms]_text
  my app 7 [001] 1.000001: PERF_RECORD_COMM exec: my app:7/7
  my app 7 [001] 1.000002: $mapping
  my app 7 [001] 1.000003: PERF_RECORD_MMAP2 7/7: [0x7f0000000000(0x1000) @ 0 <abcd01>]: r-xp /lib/a.so
  my app 7 [001] 1.000004: PERF_RECORD_FORK(8:8):(7:7)
  my app 7 [001] 1.000005: PERF_RECORD_LOST lost 3
  my app 8/9 [001] 1.000006:        100 cycles:u:      555555555122 f(int) (/bin/my app)
my app 7 [001] 1.000007:        250 branches:
$(printf '\t%16x %s\n' 0x1122 'g (inlined)' 0x1122 'f (/bin/my app)' 0x20 'h (/lib/a.so (deleted))')
 0x555555555140(/bin/my app)/0x555555555120(/bin/my app)/P/-/-/0/
END
