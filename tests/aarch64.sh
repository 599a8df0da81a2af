#!/bin/bash
# An AArch64 build, whose branches come from an emulator's log of executed instructions.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/known_counts.sh
. "$source_dir/tests/known_counts.sh"
need qemu-aarch64 ld.lld-19 readelf

cat >start.s <<'ASSEMBLY'
.globl _start
_start: bl main
  mov x8, 93
  svc 0
ASSEMBLY
"${clang[@]}" --target=aarch64-linux-gnu -fuse-ld=lld -static -nostdlib start.s "$known" \
  "$known_main" -o app
one_by_one=-one-insn-per-tb
qemu-aarch64 -h | grep -q -- $one_by_one || one_by_one=-singlestep
qemu-aarch64 $one_by_one -d exec,nochain -D log ./app

read -r offset address < <(readelf -lW app | awk '$1 == "LOAD" && / R E / { print $2, $3 }')
declare -A ranges=() branches=()
first='' last=''
while IFS=/ read -r _ pc _; do
  at=$((16#$pc - address + offset))
  if [[ -n $last ]] && ((at != last + 4)); then
    printf -v key '%x-%x' "$first" "$last"
    ranges[$key]=$((${ranges[$key]:-0} + 1))
    printf -v key '%x->%x' "$last" "$at"
    branches[$key]=$((${branches[$key]:-0} + 1))
    first=$at
  fi
  first=${first:-$at} last=$at
done <log
{
  echo ${#ranges[@]}
  for key in "${!ranges[@]}"; do echo "$key:${ranges[$key]}"; done
  echo 0
  echo ${#branches[@]}
  for key in "${!branches[@]}"; do echo "$key:${branches[$key]}"; done
} >samples.txt
converts_right --binary=app --profile=samples.txt --profiler=text

# The same file as a person might type and save it.
{
  printf '\xef\xbb\xbf# counts\r\n\r\n'
  tr a-f A-F <samples.txt | sed -E 's/^([0-9A-F]+-)/0x\1/; s/>/>0X/; s/$/\r/'
} >typed.txt
converts_right --binary=app --profile=typed.txt
