#!/bin/bash
# Fails if an include runs against the floors of docs/design.md, if folders include each other in a
# circle, or if a header that others use brings in LLVM's. Run it from the top of the source.
set -euo pipefail

edges=$(git grep -E '^#include ["<]' -- '*.cc' '*.h' ':!tests' ':!fuzz' ':!bench' ':!testdata' | awk '
  function part(path) {
    if (sub(/\/.*/, "", path)) return path
    sub(/\.(cc|h)$/, "", path)
    return path
  }
  function complain(text) { print file ": " text >"/dev/stderr"; failed = 1 }
  BEGIN {
    floors = "base, formats perf code symbolize samples model, gcc context bolt layout, " \
      "sample_reader symbol_map addr2line profile_reader profile_writer profile, " \
      "convert merge report rebase launch optimize record, " \
      "tools create_gcov create_llvm_prof profile_merger"
    top = split(floors, rows, ", ")
    for (i = 1; i <= top; ++i) {
      for (j = split(rows[i], names, " "); j > 0; --j) floor[names[j]] = i
    }
  }
  {
    file = substr($1, 1, index($1, ":") - 1)
    header = substr($2, 2, length($2) - 2)
    from = part(file)
    to = part(header)
    if (!(from in floor)) complain("is on no floor; add its folder here and to docs/design.md")
    if (to == "gflags" && floor[from] < top) complain("only mains and their flags may see gflags")
    if (to == "llvm" && file ~ /\.h$/) brings_llvm[file] = 1
    if ($2 !~ /^"/ || header == "config.h" || from == to) next
    if (file ~ /\.h$/) crossing[header] = file
    if (floor[to] > floor[from]) complain("includes " header ", which is on a higher floor")
    print from, to
  }
  END {
    for (header in crossing) {
      file = crossing[header]
      if (header in brings_llvm) complain("takes LLVM\047s headers out of their folder, by " header)
    }
    exit failed
  }')
tsort <<<"$edges" >/dev/null
