#!/bin/bash
# Each compiler finds the counts of code that a language feature or an optimization gave another
# name. The programs in programs/features/ call Mark(N) N times, and the compiler's own dump or
# remarks must show N there. COMPILERS names other C++ compilers to try, as
# scripts/check-gcc-releases.sh does, and ROWS is a pattern for the rows to run.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
set -o errtrace
read -ra compilers <<<"${COMPILERS:-g++-11 g++-12 clang++-19}"
need "${compilers[@]}" gcc ld.gold ld.lld-19 record_branches
programs=$source_dir/tests/programs/features

# A row is a name, the compilers that it is for, the files PROGRAM*.cc, the marks, and the words
# that flags_for knows. A mark N=M expects the count M at Mark(N), and N+ a count of N or more.
table() {
  cat <<'END'
coroutine          all       coroutine     300,500
coroutine-lto      all       coroutine     300,500          lto
coroutine-probes   clang     coroutine     300,500          probes
openmp             clang     openmp        300+,600+,700+   openmp
openmp             gcc16     openmp        300,600,700      openmp
openmp             gcc11-15  openmp        300+,600+,700+   openmp
openmp-lto         gcc16     openmp        300,600,700      openmp lto
openmp-lines       clang     openmp        300+,600+,700+   openmp lines
openmp-probes      clang     openmp        300+,600+,700+   openmp probes
partial            all       partial       100,300,400      partial
partial-probes     clang     partial       100,300,400      partial probes
constructors       all       constructors  200,300,400,600
inlined-local      gcc11-15  inlined       300,500
inlined-local      clang     inlined       300,500
constructors-lto   all       constructors  200,300,400,600  lto
namesakes          gcc16     namesakes     200,700,0
namesakes          gcc11-15  namesakes     200=900,700=900
namesakes          clang     namesakes     200=900,700=900
namesakes-unique   clang     namesakes     200,700,0        unique
namesakes-lto      gcc16     namesakes     200,700,0        lto
versions           gcc11-15  versions      300+
versions           clang     versions      300+
private            all       private       500              lto
folded-gold        gcc       folded        600              gold
folded-lld         all       folded        600              lld
folded-probes      clang     folded        600              lld probes
END
}

# flags_for WORD...: sets the flags for compiling, and those for linking too.
flags_for() {
  flags=(-std=c++20 -O2 -g -fno-exceptions)
  link=("-Wl,--as-needed")
  if [[ $family == clang ]]; then flags+=(-fdebug-info-for-profiling); fi
  local word
  for word; do
    case $family:$word in
      gcc:lto) flags+=(-flto) link+=(-flto=2 -flto-partition=1to1) ;;
      clang:lto) flags+=(-flto=thin) link+=(-flto=thin "--ld-path=$(lld_for_lto)") ;;
      *:openmp) flags+=(-fopenmp) ;;
      gcc:partial) flags+=(-fpartial-inlining) ;;
      clang:partial) flags+=(-mllvm -enable-partial-inlining -mllvm -skip-partial-inlining-cost-analysis) ;;
      clang:probes) flags=("${flags[@]/-fdebug-info-for-profiling/-fpseudo-probe-for-profiling}") ;;
      clang:lines) flags+=(-gline-tables-only) ;;
      clang:unique) flags+=(-funique-internal-linkage-names) ;;
      *:gold | *:lld)
        flags+=(-ffunction-sections) link+=(-B"$scratch/$word" "-Wl,--icf=all")
        if [[ $family == gcc ]]; then flags+=(-fno-ipa-icf); fi
        ;;
      *) fail "no flags for $word with $family" ;;
    esac
  done
}

# Only the linker of the compiler's own release reads all of its bitcode.
lld_for_lto() { command -v "ld.lld-$major" || echo "$(dirname "$(command -v "$compiler")")/ld.lld"; }

# counts_by_gcc SOURCE: prints "MARK COUNT" for each Mark(). GCC 16 scales all counts by one factor.
counts_by_gcc() {
  local scale=1 dumps=(-fdump-ipa-afdo-details-blocks=counts.dump)
  if ((major >= 16)); then dumps+=(-fdump-ipa-afdo_offline-details=scale.dump); fi
  "$compiler" "${flags[@]}" -fauto-profile=profile "${dumps[@]}" -S "$1" -o rebuilt.s
  if ((major >= 16)); then scale=$(awk '/^Setting scale/ { print $3 }' scale.dump); fi
  awk -v scale="$scale" '
    /^;;   basic block/ { count = /auto FDO/ ? int($9 / scale + 0.5) : 0 }
    /^  .*Mark \([0-9]+\);/ && count != "" { sub(/.*Mark \(/, ""); print $0 + 0, count }
    /^}/ { count = "" }' counts.dump
}

# The first remark on a line holds: a later one is on a copy that was left behind by inlining.
counts_by_clang() {
  "$compiler" "${flags[@]}" -fprofile-sample-use=profile -Rpass-analysis=sample-profile \
    -fno-caret-diagnostics -c "$1" -o rebuilt 2>remarks
  awk -F: 'FILENAME == "remarks" { if ($1 == source && $5 ~ /^ Applied/ && !($2 in count)) { split($5, word, " "); count[$2] = word[2] }; next }
    sub(/^ *Mark\(/, "") { print $0 + 0, count[FNR] + 0 }' source="$1" remarks "$1"
}

# check_row PROGRAM MARKS WORD...
check_row() {
  local sources=("$programs/$1"*.cc) marks=$2 source mark found
  flags_for "${@:3}"
  "$compiler" "${flags[@]}" -c "${sources[@]}"
  "$compiler" -O2 -g "${link[@]}" ./*.o "$scratch/runtime.o" -o app
  record_branches --every_branch --out=perf.data -- ./app 2>record.err
  if [[ $family == gcc ]]; then
    create_gcov --binary=app --profile=perf.data --out=profile 2>convert.err
  else
    create_llvm_prof --binary=app --profile=perf.data --out=profile 2>convert.err
  fi
  for source in "${sources[@]}"; do "counts_by_$family" "$source"; done >counts
  for mark in ${marks//,/ }; do
    found=$(awk -v mark="${mark%[=+]*}" '$1 == mark { print $2 }' counts | sort -nu | xargs)
    if [[ $mark == *+ ]] && ((${found%% *} + 0 >= ${mark%+})); then continue; fi
    if [[ $found == "${mark#*=}" ]]; then continue; fi
    echo "$family $major, $row: Mark(${mark%[=+]*}) has '$found', not ${mark#*=}" | tee -a "$scratch/faults"
  done
}

is_for_compiler() {
  local releases=${1#"$family"}
  [[ $1 == all || $1 == "$family" ]] && return
  [[ $1 == "$family"* ]] && ((major >= ${releases%-*} && major <= ${releases#*-}))
}

gcc -O2 -c "$programs/runtime.c"
mkdir gold lld
ln -s "$(command -v ld.gold)" gold/ld
printf '#!/bin/sh\nexec ld.lld-19 "$@"\n' >lld/ld && chmod +x lld/ld
for compiler in "${compilers[@]}"; do
  family=gcc major=$("$compiler" -dumpversion | cut -d. -f1) rows=0
  if [[ ${compiler##*/} == *clang* ]]; then family=clang; fi
  while read -r row for program marks words; do
    if ! is_for_compiler "$for" || [[ ! $row =~ ${ROWS:-.} ]]; then continue; fi
    mkdir -p "$scratch/$family$major-$row" && cd "$_"
    # shellcheck disable=SC2086
    check_row "$program" "$marks" $words </dev/null
    ((++rows))
  done < <(table)
  echo "$family $major: checked $rows rows"
done
[[ ! -e $scratch/faults ]] || fail "some counts did not reach the compiler"
