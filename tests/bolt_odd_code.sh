#!/bin/bash
# create_fdata on assembly code and branch stacks whose edges can be read off the page.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/trace.sh
source "$source_dir/tests/trace.sh"
need clang-19 ld.lld-19

link() { clang-19 --target="$1-linux-gnu" -fuse-ld=lld -nostdlib -Wl,--build-id "${@:2}"; }

# convert BINARY: from samples on standard input, in which {SYMBOL+N} stands for an address.
convert() {
  local line address
  {
    echo "map 1 $(readelf -lW "$1" | awk '$1 == "LOAD" && / R E / { print $3, $5, $2 }') $PWD/$1"
    while read -r line; do
      while [[ $line =~ \{([^+]+)\+([0-9]+)\} ]]; do
        address=$((0x$(address_of "$1" "${BASH_REMATCH[1]}") + BASH_REMATCH[2]))
        line=${line/"${BASH_REMATCH[0]}"/$(printf %x "$address")}
      done
      echo "sample $line"
    done
  } | write_recording "$1.data"
  create_fdata "$1" -p "$1.data" -o "$1.fdata" 2>"$1.log"
}

cat >x86.s <<'END'
.macro function name
  .globl \name
  .type \name, @function
  \name:
.endm
function _start
  je 1f                 # 0
  nop                   # 2
1:jmp undecodable       # 3
function undecodable
  je 1f                 # 0
  nop                   # 2
1:jmp odd_table         # 3
  .byte 0x06
function odd_table
  jmp *%rax             # 0
  nop                   # 2
  nop                   # 3
  jmp _start            # 4
END
link x86_64 -static x86.s -o x86
convert x86 <<'END'
0 {odd_table+4}/{_start+0} {odd_table+0}/{odd_table+3} {undecodable+3}/{odd_table+0}
0 {odd_table+4}/{_start+0} {odd_table+0}/{odd_table+2}/M
0 {undecodable+3}/{odd_table+0} {_start+3}/{undecodable+0} {odd_table+4}/{_start+0}
0 {_start+0}/{_start+3}/M
0 {_start+0}/{_start+2}
0 {_start+2}/{odd_table+3}
0 {_start+2}/{odd_table+0}
END
# The last three samples cannot be: a jump to the wrong place, and two interrupts.
diff - x86.fdata <<'END'
0 [unknown] 0 1 odd_table 0 0 1
1 _start 0 1 _start 2 0 1
1 _start 0 1 _start 3 1 1
1 _start 2 1 _start 3 0 1
1 _start 3 1 undecodable 0 0 1
1 odd_table 0 1 odd_table 2 1 1
1 odd_table 0 1 odd_table 3 0 1
1 odd_table 2 1 odd_table 3 0 1
1 odd_table 4 1 _start 0 0 3
1 undecodable 3 1 odd_table 0 0 2
END
expect_match x86.log 'dropped 2 branches'
expect_match x86.log 'no fall-throughs for 1 function with an instruction that cannot be decoded'
expect_match x86.log 'in 1 function with a jump table that cannot be decoded'

cat >arm.s <<'END'
  .globl work
  .type work, %function
work:
  cbz x0, 1f            // 0
  bl library_call       // 4
1:nop                   // 8
  nop                   // c
  ret                   // 10
  .word 0x17fffffe      // Data that would decode as a branch to c.
  .word 0xffffffff
END
link aarch64 -shared arm.s -o arm
plt=$(readelf -SW arm | sed -n 's/.* \.plt  *PROGBITS  *\([0-9a-f]*\) .*/\1/p')
stub=$(printf %x $((0x$plt + 32)))
leaving=$(printf %x $((0x$plt + 44)))
convert arm <<END
0 {work+16}/7000000 7000104/{work+8} $leaving/7000100 {work+4}/$stub 7000000/{work+0}
END
diff - arm.fdata <<'END'
0 [unknown] 0 1 work 0 0 1
0 [unknown] 0 1 work 8 0 1
1 library_call@PLT c 0 [unknown] 0 0 1
1 work 0 1 work 4 0 1
1 work 4 1 library_call@PLT 0 0 1
1 work 4 1 work 8 0 1
END
