#!/bin/bash
# Measures conversions from emulated Arm SPE, on SQLite as GCC and clang cross-build it.
# Usage: bench/spe.sh DIRECTORY [quality|use|speed]...
# It keeps its programs and recordings in DIRECTORY, where speed takes 4.5 GB, and reuses them.
# Needs Debian's gcc-aarch64-linux-gnu besides the packages of the tests.
here=$(realpath "$(dirname "$0")")
# shellcheck source=bench/lib.sh
. "$here/lib.sh"
# shellcheck source=bench/quality/programs.sh
. "$here/quality/programs.sh"
mkdir -p "${1:?usage: bench/spe.sh DIRECTORY [quality|use|speed]...}"
cd "$1"
shift
(($# > 0)) || set -- quality use speed

declare -A compilers=([gcc]=aarch64-linux-gnu-gcc
  [clang]='clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -fdebug-info-for-profiling')
declare -A converters=([gcc]=create_gcov [clang]=create_llvm_prof)
flags=(-O2 -g -DSQLITE_OMIT_LOAD_EXTENSION -I.)
[[ -e sqlite3.c ]] || fetch_sqlite
[[ -e emulator.so ]] || cc -O2 -shared -fPIC "$here/../tests/spe/emulator.c" -o emulator.so

# emulate COMPILER NAME OPTIONS: writes NAME.data.
emulate() {
  [[ -e sqlite-$1 ]] ||
    ${compilers[$1]} "${flags[@]}" -static sqlite3.c "$here/quality/sqlite_main.c" -lm -o "sqlite-$1"
  [[ ! -e $2.data ]] || return 0
  qemu-aarch64 -plugin "./emulator.so,binary=$PWD/sqlite-$1,out=unfinished,$3" "./sqlite-$1" \
    "$here/quality/sqlite_train.sql" 1 >/dev/null
  mv unfinished "$2.data"
}

quality() {
  echo '| Compiler | Period | Previous targets | Records | Overlap by location |'
  echo '|---|---|---|---|---|'
  for compiler in gcc clang; do
    local convert=("$tools/${converters[$compiler]}" --binary="sqlite-$compiler")
    for period in 1009 10007; do
      for previous in 1 0; do
        local name=$compiler-$period-$previous
        emulate $compiler $name period=$period,previous=$previous,exact=$compiler.exact
        [[ -e $compiler.profile ]] ||
          measure exact "${convert[@]}" --profile=$compiler.exact --out=$compiler.profile
        measure sampled "${convert[@]}" --profile=$name.data --out=$name.profile
        echo "| $compiler | $period | $previous |" \
          "$("$tools/profile_show" --json $name.data | jq .spe.branches) |" \
          "$("$tools/profile_diff" --locations $compiler.profile $name.profile 2>/dev/null) |"
      done
    done
  done
}

# Compiles with the sparsest profile, and counts the functions that have counts in the compiler's own
# dump. With -flto, compiling stops soon after the profile is read.
use() {
  local compiler name
  local -A dumps=([gcc]='-fdump-ipa-afdo-blocks-details=dump -fauto-profile'
    [clang]=-fprofile-sample-use)
  echo '| Compiler | Functions with counts in the dump | The hottest is among them |'
  echo '|---|---|---|'
  for compiler in gcc clang; do
    name=$compiler-10007-0
    emulate $compiler $name period=10007,previous=0
    measure use "$tools/${converters[$compiler]}" --binary="sqlite-$compiler" --profile=$name.data \
      --out=$name.profile
    rm -f dump
    # shellcheck disable=SC2086 # Each holds several words.
    ${compilers[$compiler]} "${flags[@]}" -w -flto -c sqlite3.c ${dumps[$compiler]}=$name.profile
    [[ $compiler == gcc ]] || llvm-dis-19 sqlite3.o -o dump
    awk '/^[{]$/ { name = previous; sub(/ [(].*/, "", name); sub(/.* /, "", name) }
      { previous = $0 }
      /^;; +basic block .* count [1-9][0-9]* \(auto FDO\)/ { print name }
      /^define .*!prof / { match($0, /@[^(]*/); name = substr($0, RSTART + 1, RLENGTH - 1)
        match($0, /!prof ![0-9]+/); node = substr($0, RSTART + 6, RLENGTH - 6)
        owners[node] = owners[node] name "\n" } # Functions with equal counts share a node.
      /"function_entry_count", i64 [1-9]/ { printf "%s", owners[$1] }' dump | sort -u >counted
    echo "| $compiler | $(wc -l <counted) | $(grep -qx sqlite3VdbeExec counted && echo yes || echo NO) |"
  done
}

speed() {
  emulate clang large period=29
  emulate clang tenfold period=29,copies=10
  warm large.data tenfold.data
  measure perf sh -c 'exec perf script --itrace=i1i -i large.data >/dev/null'
  for _ in 1 2 3 4 5; do
    for name in large tenfold; do
      measure $name "$tools/create_llvm_prof" --binary=sqlite-clang --profile=$name.data --out=out
    done
  done
  echo '| Run | Input MB | Median seconds | Peak MB |'
  echo '|---|---|---|---|'
  for run in perf:large large:large tenfold:tenfold; do
    echo "| ${run%:*} | $(($(stat -c %s "${run#*:}.data") / 1000000)) | $(seconds "${run%:*}") |" \
      "$(megabytes "${run%:*}") |"
  done
  echo "The conversion is $(ratio "$(seconds perf)" "$(seconds large)") times as fast as perf script."
}

for part; do
  case $part in
    quality) quality ;;
    use) use ;;
    speed) speed ;;
    *) echo "$0: no part is named $part" >&2 && exit 1 ;;
  esac
done
