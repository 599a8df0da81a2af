#!/bin/bash
# Writes seeds for fuzz_bolt_yaml into the directory $1.
set -euo pipefail
mkdir -p "$1"
cat >"$1/branches" <<'END'
---
header:
  profile-version: 1
  binary-name:     'a ''b'
  binary-build-id: "\x41"
  profile-flags:   [ lbr ]
  dfs-order:       false
  hash-func:       xxh3
functions:
  - name:    'work/1(*2)'
    fid:     7
    hash:    0x41F21B941596A533
    exec:    18446744073709551615
    extern:  1
    nblocks: 3
    blocks:
      - bid:    0
        insns:  5
        hash:   0x12340000
        exec:   2
        calls:  [ { off: 0x4, fid: 7, disc: 1, cnt: 9, mis: 1 } ]
        succ:   [ { bid: 2, cnt: 5 }, { bid: 1, cnt: 0, mis: 0 } ]
        probes: [ { blx: 3, ids: [ 1, 2 ] } ]
...
END
printf '%s\r\n' 'header: { profile-version: 1, profile-flags: [ sample ] }' \
  'functions: [ { name: f, fid: 1, hash: 0, exec: 0, nblocks: 1, blocks: [ { bid: 0, insns: 1, events: 4 } ] } ]' \
  ... >"$1/samples"
cat "$1/branches" "$1/branches" >"$1/joined"
