# shellcheck shell=bash
# How a cell is built: one program by one compiler in one variant. These functions run in
# DIR/PROGRAM/COMPILER, where each variant has a directory, and are what variants/*.sh may use.
# shellcheck disable=SC2034,SC2154 # Settings are shared with quality.sh and programs.sh.

# select_compiler C-COMPILER: sets family, label and the command `compiler` for $language.
select_compiler() {
  local directory name=${1##*/}
  directory=${1%"$name"}
  family=gcc
  if [[ $name == *clang* ]]; then family=clang; fi
  label=$family-$("$1" -dumpversion | cut -d. -f1)
  if [[ $language == c++ ]]; then name=${name/clang/clang++} name=${name/gcc/g++}; fi
  # A section for each function lets the linker move them apart.
  compiler=("${runner[@]}" "$directory$name" -O2 -ffunction-sections)
  if $lto; then compiler+=(-flto); fi
  # GCC must still say when a profile does not fit.
  if [[ $family == clang ]]; then compiler+=(-w); fi
  # Debug info does not change the code, and only the profiled build needs it.
  debug_flags=(-g)
  if [[ $family == clang ]]; then debug_flags+=(-fdebug-info-for-profiling); fi
}

# use_earlier_release: until the subshell ends, builds are of the program's other release. It
# trains on the same input.
use_earlier_release() {
  local input=$training
  fetch "$other_suite" earlier
  describe_program "$program" "$work/earlier/$program"
  training=$input
}

# compile VARIANT FLAG...: leaves VARIANT/program, and names its machine code's objects in
# VARIANT/objects. GCC's counters are tied to an object's name, which is the same in all variants.
compile() (
  echo "building $program with $label: $1" >&2
  mkdir -p "$1" && cd "$1" || exit
  rm -f program placed.* ./*.o
  for source in "${sources[@]}"; do "${compiler[@]}" "${flags[@]}" "${@:2}" -c "$source"; done
  objects=(*.o) keep=()
  if $lto && [[ $family == gcc ]]; then keep=(-save-temps -flto=1); fi
  if $lto && [[ $family == clang ]]; then keep=(-fuse-ld=lld '-Wl,--lto-obj-path=all.ltrans.o'); fi
  "${compiler[@]}" "${@:2}" "${keep[@]}" "${objects[@]}" -lm -o new
  if $lto; then objects=(*.ltrans.o); fi
  printf '%s\n' "${objects[@]}" >objects
  mv new program
)

# compile_if_changed VARIANT FILE... -- FLAG...: compiles unless that was done with the same flags
# and the same contents of these files.
compile_if_changed() {
  local variant=$1 files=() sum
  while shift && [[ $1 != -- ]]; do files+=("$1"); done
  sum=$(cat "${files[@]}" - <<<"$*" | cksum)
  if [[ -e $variant/program && $(cat "$variant/inputs" 2>/dev/null) == "$sum" ]]; then return; fi
  compile "$variant" "${@:2}"
  echo "$sum" >"$variant/inputs"
}

# record VARIANT stacks|recorder|timer: leaves VARIANT/KIND.data, from the training input.
record() {
  [[ ! $1/$2.data -nt $1/program ]] || return 0
  local run=(-- "$PWD/$1/program" "$training") new=$1/new.data
  case $2 in
    stacks) "${runner[@]}" "${branch_recorder[@]}" -o "$new" "${run[@]}" "$repeats" ||
      die "cannot record branch stacks; set BRANCH_RECORDER, or leave them out of VARIANTS" ;;
    recorder) "${runner[@]}" "$tools/record_branches" --out="$new" "${run[@]}" $((repeats * ${RECORDED_RUNS:-40})) ;;
    timer) "${runner[@]}" perf record -q -N -e cpu-clock:u -o "$new" "${run[@]}" $((repeats * 10)) ;;
  esac >/dev/null
  mv "$new" "$1/$2.data"
}

# logged VARIANT COMMAND...: keeps the command's messages in VARIANT/log, and shows them on failure.
logged() {
  mkdir -p "$1"
  "${runner[@]}" "${@:2}" 2>"$1/log" || die "$(cat "$1/log")"
}

# link_placed VARIANT SEED OUTPUT LINK-FLAG...: links the objects in a shuffled order, with a random
# gap before each function. The order within an object and the groups of hot and cold code stay, as
# they are part of what a profile gains.
link_placed() (
  cd "$1" || exit
  mapfile -t objects < <(awk -v seed="$2" 'BEGIN { srand(seed) } { print rand(), $0 }' objects |
    sort | cut -d' ' -f2)
  readelf -SW "${objects[@]}" | awk -v seed="$2" -f "$bench/quality/placement.awk" >placement.ld
  "${compiler[@]}" -fno-lto -s -Wl,-T,placement.ld "${objects[@]}" "${@:4}" -lm -o "$3.new"
  mv "$3.new" "$3"
)

# place VARIANT: leaves VARIANT/placed.N for each placement. VARIANT/place, if there is one, is a
# script that takes the place of link_placed for a variant that orders the code itself.
place() {
  local n seed link=(link_placed "$1")
  if [[ -x $1/place ]]; then link=("$1/place"); fi
  for ((n = 0; n < placements; ++n)); do
    seed=$(cksum <<<"$1 $n" | cut -c1-8)
    [[ -e $1/placed.$n ]] || "${link[@]}" "$seed" "$PWD/$1/placed.$n"
  done
}
