#!/bin/bash
# Time and memory at one and ten times the size, for inputs that invite quadratic work.
# Usage: bench/hard_shapes.sh     Needs `make write_recording`.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/large_inputs.sh
. "$(dirname "$0")/../tests/large_inputs.sh"
PATH=$tools:$PATH
cd "$work"
echo 'int main(void) {}' | gcc -x c - -o app

# Each makes `input` for a size, and sets `command`.
pieces() {
  pieces_of "$work/app" "$1" | write_recording input
  command=(sample_merger --binary=app --profile=input --out=/dev/null)
}
growing() {
  growing_mappings "$1" | write_recording input
  command=(profile_show input)
}
reloaded() {
  reloaded_mappings "$1" | write_recording input
  command=(profile_show input)
}
outlined() {
  inline_chains 300 "$1" 1 | profile_merger --format=gcov --out=input - 2>/dev/null
  command=(profile_merger --max_inline_callsite_nesting_level=1 --out=/dev/null input)
}
shown() {
  inline_chains 1 "$1" 22000 | profile_merger --format=gcov --out=input - 2>/dev/null
  command=(profile_show --function=leaf --out=/dev/null input)
}

# row FUNCTION SIZE TITLE
row() {
  local size round cells=
  for size in "$2" $((10 * $2)); do
    "$1" "$size"
    for ((round = 0; round < ${ROUNDS:-5}; ++round)); do measure "$1$size" "${command[@]}" --jobs=1; done
    cells+=" $(seconds "$1$size") s, $(megabytes "$1$size") MB |"
  done
  echo "| $3 | \`${command[0]}\` | $2 |$cells"
}

echo '| Input | Tool | N | At N | At 10 N |'
echo '|---|---|---|---|---|'
row pieces 16000 'A binary mapped in N pieces'
row growing 20000 'N mappings that each cover the last'
row reloaded 20000 'N mappings at one address'
row outlined 99 '300 chains of N inlinees, cut to one level'
row shown 99 '22,000 matches of --function, inlined N deep'
