# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after lib.sh by the tests that use programs/contexts.c.

# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
program=$source_dir/tests/programs/contexts.c
framed=(clang-19 -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer)
every_context=(--csspgo_preinliner=0 --gen_cs_nested_profile=0 --csprof_merge_cold_context=0)

# build_and_record NAME FLAG...: writes NAME and NAME.data, with call chains.
build_and_record() {
  "${framed[@]}" "${@:2}" "$program" -o "$1"
  record_branches --every_branch --call_graph --out="$1.data" -- "./$1" 2>record.err ||
    fail "$(cat record.err)"
}

# script_with_addresses NAME: the text that llvm-profgen can unwind, for a binary linked at 0x400000.
script_with_addresses() {
  local address file
  perf script -i "$1.data" -F ip,dso,brstack --show-mmap-events --no-inline |
    sed -E '/^ 0x/s/\([^)]*\)//g' >offsets.txt
  while IFS= read -r line; do
    if [[ $line != $'\t'* ]]; then echo "$line" && continue; fi
    read -r address file <<<"$line"
    if [[ $file == *"/$1)" ]]; then address=$((16#$address + 0x400000)); else address=0x7f0000000000; fi
    printf '\t%16x\n' "$address"
  done <offsets.txt
}
