# shellcheck shell=bash
# Inputs that a careless reader takes quadratic time or memory for. tests/growth.sh and
# bench/hard_shapes.sh source this. The first three print lines for write_recording.

# pieces_of PROGRAM N: its first page of code is mapped N times, with a sample in each.
pieces_of() {
  local offset
  offset=$(readelf -lW "$1" | awk '$1 == "LOAD" && / E / { print $2; exit }')
  awk -v n="$2" -v place="$offset $1" 'BEGIN {
    for (i = 1; i <= n; ++i) printf "map 1 %x0000 1000 %s\nsample %x0020\n", i, place, i }'
}

# growing_mappings N: each covers the earlier ones, as a JIT compiler's region does.
growing_mappings() {
  awk -v n="$1" 'BEGIN { for (i = 1; i <= n; ++i) printf "map 1 1000 %x000 0 //anon\nsample 1000\n", i }'
}

# reloaded_mappings N: two libraries take turns at one address, with a sample each time.
reloaded_mappings() {
  awk -v n="$1" 'BEGIN { for (i = 0; i < n; ++i) printf "map 1 1000 1000 0 /%d.so\nsample 1000\n", i % 2 }'
}

# inline_chains FUNCTIONS DEPTH LEAVES: an LLVM text profile. Each function has a chain of inlinees,
# and the last of those has the leaves.
inline_chains() {
  awk -v functions="$1" -v depth="$2" -v leaves="$3" 'BEGIN {
    for (f = 0; f < functions; ++f) {
      print "f" f ":" 5 * leaves ":1"
      for (indent = " "; length(indent) <= depth; indent = indent " ") print indent "1: link:" 5 * leaves
      for (i = 1; i <= leaves; ++i) print indent i ": leaf:5\n" indent " 1: 5"
    }
  }'
}
