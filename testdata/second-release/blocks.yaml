---
header:
  profile-version: 1
  binary-name: 'app'
  binary-build-id: '464207a3c0a4d60eae6e1f7fe1314e010f6caba2'
  profile-flags: [ lbr ]
  profile-origin: fdo-tools
  profile-events: ''
  dfs-order: false
  hash-func: xxh3
functions:
  - name: '_start'
    fid: 1
    hash: 0x1acdb49b325a6340
    exec: 0
    nblocks: 1
    blocks:
      - bid: 0
        insns: 8
        hash: 0x8163ece60000
        calls: [ { off: 0x4, fid: 2, cnt: 1 } ]
  - name: 'main'
    fid: 2
    hash: 0x657bebe00428cbbd
    exec: 1
    nblocks: 1
    blocks:
      - bid: 0
        insns: 7
        hash: 0x8c15eb6b0000
        exec: 1
        calls: [ { off: 0x9, fid: 5, cnt: 1 } ]
  - name: 'often'
    fid: 3
    hash: 0x5bd40fd861a909e4
    exec: 30
    nblocks: 1
    blocks:
      - bid: 0
        insns: 4
        hash: 0x318e44c20000
        exec: 30
  - name: 'seldom'
    fid: 4
    hash: 0x6fe330d4b1e429b8
    exec: 10
    nblocks: 1
    blocks:
      - bid: 0
        insns: 4
        hash: 0x2c18f4f50000
        exec: 10
  - name: 'work'
    fid: 5
    hash: 0xb80142fc40035e00
    exec: 1
    nblocks: 9
    blocks:
      - bid: 0
        insns: 2
        hash: 0x5e0034e4ea2d0000
        exec: 1
        succ: [ { bid: 1, cnt: 1 } ]
      - bid: 1
        insns: 7
        hash: 0xd84c1247b6720004
        succ: [ { bid: 4, cnt: 1 } ]
      - bid: 3
        insns: 9
        hash: 0x8d8e84d45d720018
        succ: [ { bid: 4, cnt: 8 } ]
      - bid: 4
        insns: 7
        hash: 0x5172afe016de003d
        calls: [ { off: 0xd, fid: 3, cnt: 30 }, { off: 0xd, fid: 4, cnt: 10 } ]
        succ: [ { bid: 3, cnt: 8 }, { bid: 5, cnt: 32 } ]
      - bid: 5
        insns: 5
        hash: 0x67d89ba0d2620059
        succ: [ { bid: 4, cnt: 31 }, { bid: 6, cnt: 1 } ]
      - bid: 6
        insns: 4
        hash: 0x51cb88e72d006c
...
