# shellcheck shell=bash
# Sourced after lib.sh by the tests that feed write_recording.

# trace PROGRAM [ARCHITECTURE]: logs each instruction to PROGRAM.log and the output to PROGRAM.out.
trace() {
  QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 \
    "qemu-${2:-x86_64}" -d page,exec,nochain -D "$1.log" "./$1" >"$1.out"
}

# address_of BINARY SYMBOL
address_of() { nm "$1" | awk -v name="$2" '$3 == name { print $1 }'; }

build_id_of() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

# edge_count FDATA FROM TO: the sum of the edges from one function to the start of another.
edge_count() {
  awk -v from="$2" -v to="$3" \
    '$2 == from && $5 == to && $6 "" == "0" { sum += $8 } END { print sum + 0 }' "$1"
}

# expect_same_lines FILE FILE: in any order.
expect_same_lines() { diff <(sort "$1") <(sort "$2") || fail "$1 and $2 differ"; }

# The build's own directory perf/ would hide the program perf from perf2bolt.
perf2bolt() { PATH=${PATH#*:} command perf2bolt "$@" >perf2bolt.log 2>&1; }
PATH=$PATH:/usr/lib/llvm-22/bin
