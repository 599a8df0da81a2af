# shellcheck shell=bash
# Code layout on top of the sample profile: Propeller, and llvm-bolt. clang only.
# shellcheck disable=SC2154 # cells.sh and programs.sh set these.

# build_on_stacks VARIANT FILE... -- FLAG...: the `stacks` build with more flags, which may name files.
build_on_stacks() {
  local profile=$PWD/stacks/profile
  compile_if_changed "$1" "$profile" "${@:2}" -fprofile-sample-use="$profile" \
    -fdebug-info-for-profiling -gline-tables-only -fuse-ld=lld
}

# One build and one recording serve both: neither the map nor the relocations change the code.
record_mapped() {
  local map=-fbasic-block-address-map
  if $lto; then map=-Wl,--lto-basic-block-address-map; fi
  [[ -e stacks/program ]] || variant_stacks
  build_on_stacks mapped -- "$map" -Wl,-q
  record mapped stacks
}

# write_place VARIANT KIND: its script `place` runs place_KIND SEED OUTPUT in its directory.
write_place() {
  printf '%s\n' '#!/bin/bash' 'set -euo pipefail' "$(declare -p compiler runner)" \
    "$(declare -f random_gaps "place_$2")" "cd ${PWD@Q}/$1" "place_$2 \"\$@\"" >"$1/place"
  chmod +x "$1/place"
}

# random_gaps SEED: each name on standard input, with a gap to go before it as in other placements.
random_gaps() { awk -v seed="$1" 'BEGIN { srand(seed) } { print $0, 16 * int(rand() * 4) }'; }

place_propeller() {
  local objects
  mapfile -t objects <objects
  random_gaps "$1" <ld.txt | awk '{
    print "gap" NR "\n" $1 >"order"
    printf ".section .text.gap%d, \"ax\"\ngap%d: .fill %d, 1, 0xcc\n", NR, NR, $2 }' >gaps.s
  "${compiler[@]}" -fno-lto -s -fuse-ld=lld "${objects[@]}" gaps.s -lm -o "$2" \
    -Wl,--symbol-ordering-file=order,--no-warn-symbol-ordering
}

variant_propeller() {
  [[ $family == clang ]] || return 0
  local clusters=$PWD/propeller/cc.txt order=$PWD/propeller/ld.txt
  local use=-fbasic-block-sections=list=$clusters
  if $lto; then use=-Wl,--lto-basic-block-sections=$clusters; fi
  record_mapped
  logged propeller "$tools/create_llvm_prof" --format=propeller --binary=mapped/program \
    --profile=mapped/stacks.data --out="$clusters" --propeller_symorder="$order"
  build_on_stacks propeller "$clusters" "$order" -- "$use" \
    -Wl,--symbol-ordering-file="$order",--no-warn-symbol-ordering
  write_place propeller propeller
}

# With the flags that fdo_optimize gives it.
place_bolt() {
  local gaps
  gaps=$(awk '$1 == 1 && !seen[$2]++ { print $2 }' profile | random_gaps "$1" | tr ' \n' ':,')
  "${runner[@]}" "${LLVM_BOLT:-llvm-bolt-22}" linked -o "$2" --data=profile \
    --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold \
    --pad-funcs-before="${gaps%,}" >bolt.log 2>&1 || { cat bolt.log >&2 && false; }
}

# bolt VARIANT BINARY PROFILE
bolt() {
  mkdir -p "$1"
  cmp -s "$3" "$1/profile" || rm -f "$1/program" "$1"/placed.*
  cp "$2" "$1/linked"
  cp "$3" "$1/profile"
  write_place "$1" bolt
  [[ -e $1/program ]] || "$1/place" 0 "$PWD/$1/program"
}

# record_and_bolt VARIANT RECORDED-VARIANT stacks|recorder
record_and_bolt() {
  record "$2" "$3"
  logged "$1" "$tools/create_fdata" --binary="$2/program" --profile="$2/$3.data" --out="$1/new"
  bolt "$1" "$2/program" "$1/new"
}

variant_bolt() {
  [[ $family == clang ]] || return 0
  record_mapped
  record_and_bolt bolt mapped stacks
}
