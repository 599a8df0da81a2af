#!/bin/bash
# Writes seeds for fuzz_fdata into the directory $1.
set -euo pipefail
mkdir -p "$1"
cat >"$1/branches" <<'END'
1 main 1c 1 work/1 0 2 100
1 work/1 6b 1 work/1 70 0 9223372036854775807
0 [unknown] 0 2 a\ b\\c/file.c/2 0 0 1
4 work/1 8 3 [unknown] 7ffc0010 7
END
printf 'no_lbr cycles:u\nboltedcollection\n1 main 4 12\n1 main 4 3\n' >"$1/samples"
printf '\xef\xbb\xbf# note\r\nboltedcollection\r\n\r\n1 f 0x1A 1 g 0 0 5\r\n' >"$1/windows"
