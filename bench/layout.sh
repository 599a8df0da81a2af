#!/bin/bash
# Measures Propeller, function order and BOLT's YAML on SQLite and on a C++ program that throws.
# docs/layout.md and docs/bolt.md have the results. Builds stay in DIR, so a run can be resumed.
#
#   bench/layout.sh propeller DIR   taken branches after Propeller and after llvm-bolt
#   bench/layout.sh order DIR       how closely each linker packs the hot functions
#   bench/layout.sh yaml DIR        stale functions, and what BOLT recovers after an edit
#   bench/layout.sh speed DIR       conversion times; needs a quiet machine
#
# Settings, from the environment:
#   TOOLS            the build directory; default: build/
#   PROGRAMS         default: sqlite throwing
#   COMPILERS        default: clang-19 clang-22 gcc. Propeller skips gcc
#   SQLITE           a directory with sqlite3.c; default: Debian's source, fetched into DIR
#   BRANCH_RECORDER  run as "COMMAND -o FILE -- PROGRAM ARG..."; default: perf record -b
#   BRANCH_COUNTER   run as "COMMAND PROGRAM ARG...", and prints the taken branches last
#   RUNNER           a prefix for each compiler run and recording, such as nice
# shellcheck disable=SC2034 # Each heading_STEP is read through its name.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
bench=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=bench/quality/programs.sh
source "$bench/quality/programs.sh"
PATH=$PATH:/usr/lib/llvm-22/bin
read -ra recorder <<<"${BRANCH_RECORDER:-perf record -b}"
read -ra counter <<<"${BRANCH_COUNTER:-}"
read -ra runner <<<"${RUNNER:-}"

die() {
  echo "layout.sh: $*" >&2
  exit 1
}

# logged COMMAND...: its messages go to the file `log`, and are shown on failure.
logged() { "${runner[@]}" "$@" >log 2>&1 || die "$(cat log)"; }

select_program() {
  if [[ $program == throwing ]]; then
    local driver=${cc/clang/clang++}
    compiler=("${driver/gcc/g++}" -DNDEBUG) sources=("$bench/layout/throwing_main.cc")
    training=(1 4) other=(2 1)
  else
    local tree=${SQLITE:-$top/sources/sqlite}
    [[ -e $tree/sqlite3.c ]] || (mkdir -p "$tree" && cd "$tree" && fetch_sqlite)
    compiler=("$cc" -I"$tree") sources=("$tree/sqlite3.c" "$bench/quality/sqlite_main.c")
    training=("$bench/quality/sqlite_train.sql" 1) other=("$bench/quality/sqlite_time.sql" 1)
  fi
  compiler+=(-w -O2 -ffunction-sections)
  if [[ $cc == *clang* ]]; then compiler+=(-fbasic-block-address-map -fuse-ld=lld); fi
}

# compile VARIANT FLAG...: leaves VARIANT-*.o, and keeps those that exist.
compile() {
  local source object
  for source in "${sources[@]}"; do
    object=$1-$(basename "${source%.*}").o
    [[ -e $object ]] || logged "${compiler[@]}" "${@:2}" -c "$source" -o "$object"
  done
}

# link VARIANT OUTPUT FLAG...
link() { logged "${compiler[@]}" "$1"-*.o "${@:3}" -lm -o "$2"; }

prepare() {
  [[ ! -e perf.data ]] || return 0
  compile plain
  link plain plain -Wl,-q
  logged "${recorder[@]}" -o new.data -- "$PWD/plain" "${training[@]}"
  ./plain "${other[@]}" >expected
  mv new.data perf.data
}

convert() { logged "$tools/$1" --binary=plain --profile=perf.data "${@:2}"; }
check_output() { "./$1" "${other[@]}" | cmp - expected || die "$PWD/$1 prints something else"; }

taken_branches() {
  check_output "$1"
  [[ $1.taken -nt $1 ]] || "${runner[@]}" "${counter[@]}" "$PWD/$1" "${other[@]}" | tail -1 >"$1.taken"
  cat "$1.taken"
}

heading_propeller='Plain | Propeller | llvm-bolt | Propeller / plain | Propeller / llvm-bolt'
step_propeller() {
  [[ $cc == *clang* ]] || return 0
  ((${#counter[@]})) || die "set BRANCH_COUNTER to a command that counts a run's taken branches"
  convert create_llvm_prof --format=propeller --out=new.txt --propeller_symorder=ld.txt
  cmp -s new.txt cc.txt || rm -f propeller-*.o
  mv new.txt cc.txt
  compile propeller -fbasic-block-sections=list=cc.txt
  link propeller propeller -Wl,--symbol-ordering-file=ld.txt,--no-warn-symbol-ordering
  convert create_fdata --out=plain.fdata
  [[ -e bolted ]] || logged llvm-bolt plain -o bolted --data=plain.fdata --reorder-blocks=ext-tsp \
    --reorder-functions=cdsort --split-functions --split-all-cold --split-eh
  local variant counts=()
  for variant in plain propeller bolted; do counts+=("$(taken_branches $variant)"); done
  echo "${counts[*]}" | awk -v cell="$cell" \
    '{ printf "| %s | %d | %d | %d | %.3f | %.3f |\n", cell, $1, $2, $3, $2 / $1, $2 / $3 }'
}

# span BINARY: of the functions in names.txt, the span over their size, and how many are out of order.
span() {
  nm -t d -S "$1" | awk 'NR == FNR { if (NF == 4) { at[$4] = $1 + 0; size[$4] = $2 + 0 } next }
    !seen[at[$1]]++ { if (!sum || at[$1] < low) low = at[$1]
      if (at[$1] + size[$1] > high) high = at[$1] + size[$1]
      late += at[$1] < last; last = at[$1]; sum += size[$1] }
    END { printf "%.3f | %d", (high - low) / sum, late }' - names.txt
}

heading_order='Linker | Span / size | Out of order'
step_order() {
  local linker flags
  convert create_llvm_prof --format=order --linker=lld --out=names.txt
  echo "| $cell | no order | $(span plain) |"
  for linker in lld gold ld; do
    convert create_llvm_prof --format=order --linker=$linker --out=order.$linker
    read -ra flags < <(sed -n 's/.*-ffunction-sections, and link with //p' log)
    link plain "ordered.$linker" "${flags[@]}"
    check_output "ordered.$linker"
    echo "| $cell | $linker | $(span "ordered.$linker") |"
  done
}

# The edit puts a branch at the start of functions all over the program.
build_edited() {
  local sources=("${sources[@]}") pattern='^[A-Za-z].*\)\{$' test=edits
  mkdir -p edited
  if [[ $program == throwing ]]; then
    pattern='^    [{]$' test='!__builtin_is_constant_evaluated() && edits'
    "${compiler[@]}" -E "${sources[0]}" >edited/whole.ii
    sources[0]=edited/whole.ii
  fi
  {
    echo 'volatile int edits;'
    awk -v pattern="$pattern" -v test="$test" '
      $0 ~ pattern && previous !~ /constexpr|class|struct|union|enum|=|switch/ &&
        (/\)\{$/ || previous ~ /\)( const)?$/) && ++n % 3 == 0 { $0 = $0 " if (" test ") edits = edits * 3;" }
      { print; previous = $0 }' "${sources[0]}"
  } >"edited/main.${sources[0]##*.}"
  sources[0]=edited/main.${sources[0]##*.}
  compile edited
  link edited edited/program -Wl,-q
}

# bolt_log BINARY PROFILE FLAG...
bolt_log() { logged llvm-bolt "$1" -o /dev/null --data="$2" "${@:3}"; }
figure() { sed -En "s/$1/\\1/p" log | grep -m1 . || echo 0; }

heading_yaml='Profile | Functions | Stale | Stale after the edit | Inferred | Their branches | Blocks with no exact match'
step_yaml() {
  local name row
  convert create_fdata --format=yaml --out=create_fdata.yaml
  [[ -e perf2bolt.yaml ]] || logged perf2bolt plain -p perf.data --profile-format=yaml -o perf2bolt.yaml
  [[ -e edited/program ]] || build_edited
  for name in create_fdata perf2bolt; do
    bolt_log plain $name.yaml
    row="$(figure '^BOLT-INFO: ([0-9]+) out of .* non-empty execution profile.*')"
    row+=" | $(figure '^BOLT-WARNING: ([0-9]+) .* invalid \(possibly stale\) profile.*')"
    bolt_log edited/program $name.yaml
    row+=" | $(figure '^BOLT-WARNING: ([0-9]+) .* invalid \(possibly stale\) profile.*')"
    bolt_log edited/program $name.yaml --infer-stale-profile -w $name.recovered
    row+=" | $(figure '^BOLT-INFO: inferred profile for ([0-9]+) .*')"
    row+=" | $(figure '^BOLT-INFO: inferred profile .* samples \(([0-9]+) out.*')"
    row+=" | $(figure '.* found an exact match [^(]*\(([0-9]+ out of [0-9]+) .*' | awk '{ print $NF - $1 }')"
    echo "| $cell | $name | $row |"
  done
  "$tools/profile_diff" {create_fdata,perf2bolt}.recovered >recovered.diff
}

heading_speed='Output | Seconds | Over fdata | Megabytes'
step_speed() {
  local name names=(fdata yaml order perf2bolt) in=(--binary=plain --profile=perf.data --out=timed)
  if [[ $cc == *clang* ]]; then names+=(propeller); fi
  rm -f "$work"/*.runs
  warm plain perf.data
  for _ in {1..11}; do
    measure fdata "$tools/create_fdata" "${in[@]}"
    measure yaml "$tools/create_fdata" "${in[@]}" --format=yaml
    measure order "$tools/create_llvm_prof" "${in[@]}" --format=order
    [[ $cc != *clang* ]] ||
      measure propeller "$tools/create_llvm_prof" "${in[@]}" --format=propeller --propeller_symorder=timed.ld
  done
  measure perf2bolt perf2bolt plain -p perf.data --profile-format=yaml -o timed
  for name in "${names[@]}"; do
    echo "| $cell | $name | $(seconds "$name") | $(ratio "$(seconds "$name")" "$(seconds fdata)") | $(megabytes "$name") |"
  done
}

[[ $# == 2 && $(type -t "step_$1") == function ]] || die "usage: layout.sh propeller|order|yaml|speed DIR"
mkdir -p "$2"
top=$(cd "$2" && pwd) heading=heading_$1
echo "| Program | Compiler | ${!heading} |" | sed 'p; s/[^|][^|]*/---/g'
for program in ${PROGRAMS:-sqlite throwing}; do
  for cc in ${COMPILERS:-clang-19 clang-22 gcc}; do
    cell="$program | ${cc##*/}"
    mkdir -p "$top/$program-${cc##*/}" && cd "$top/$program-${cc##*/}"
    select_program
    prepare
    "step_$1"
  done
done
