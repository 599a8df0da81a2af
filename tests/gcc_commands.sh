#!/bin/bash
# The command lines of create_gcov and dump_gcov, those of GCC's own build among them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
need gcc-11 gcc-12 clang-19 llvm-profdata-19 record_branches
program=$source_dir/tests/programs/gcc_calls.c

# record BINARY CALLS OUT
record() { record_branches --every_branch --out="$3" -- "./$1" "$2" 2>record.err; }
version_of() { od -An -tu4 -j4 -N4 "$1" | tr -d ' '; }
expect_calls() {
  dump_gcov "$1" >dump 2>dump.err
  expect_match dump "^target total:$2 head:$2\$"
  expect_match dump "^  2(\.[0-9]+)?: $2  target:$2\$"
}

gcc-12 -O2 -g "$program" -o cc1
record cc1 4776 perf.data
record cc1 229 other.data

echo "make autoprofiledbootstrap, as in GCC 13 and later"
create_gcov -binary cc1 -gcov cc1_gcc.fda -profile perf.data -gcov_version 2
create_gcov -binary cc1 -gcov cc1_libcpp.fda -profile other.data -profiler perf -gcov_version 2
profile_merger cc1_*.fda --output_file cc1.fda -gcov_version 2
expect_calls cc1.fda 5005
profile_merger cc1_libcpp.fda cc1_gcc.fda --output_file reversed.fda -gcov_version 2
cmp cc1.fda reversed.fda
gcc-12 -O2 -fauto-profile=cc1.fda -fdump-ipa-afdo-details-blocks=counts -c "$program"
expect_match counts 'count 5005 \(auto FDO\)'

echo "a merge of branch stacks' profiles is the profile of all, and one of plain samples' warns"
create_gcov --binary=cc1 --profile=perf.data --profile=other.data --out=both.fda 2>err
profile_merger cc1_gcc.fda cc1_libcpp.fda --out=sum.afdo 2>err
expect_no_match err warning
expect_equal "$(profile_diff --locations both.fda sum.afdo 2>err)" 1.0000 overlap
create_gcov --binary=cc1 --profile=perf.data --use_lbr=false --out=plain.afdo 2>err
gcc-12 -O2 -fauto-profile=plain.afdo -c "$program"
profile_merger plain.afdo plain.afdo --out=sum.afdo 2>err
expect_match err 'warning: .*plain samples.*one create_gcov'

echo "the bootstrap alone goes on where a compiler has no samples, or another build of it ran"
gcc-12 -O1 -g "$program" -o lto1
mkdir stage1 && gcc-12 -O0 -g "$program" -o stage1/cc1
record stage1/cc1 229 stage1.data
create_gcov -binary cc1 -gcov cc1_stage1.fda -profile stage1.data -gcov_version 2 2>err
expect_match err 'warning: cc1_stage1.fda is left empty'
profile_merger cc1_*.fda --output_file cc1.fda -gcov_version 2
cmp cc1.fda reversed.fda
create_gcov -binary lto1 -gcov lto1_gcc.fda -profile perf.data -gcov_version 2 2>err
expect_match err 'warning: lto1_gcc.fda is left empty.*has no samples in lto1'
profile_merger lto1_*.fda --output_file lto1.fda -gcov_version 2 2>err
expect_match err 'warning: lto1.fda is left empty'
gcc-12 -O2 -fauto-profile=lto1.fda -c "$program"
expect_refusal 'no samples' create_gcov -binary lto1 -gcov lto1.afdo -profile perf.data -gcov_version 2
expect_refusal 'no samples' create_gcov -binary lto1 -gcov cc1_x.fda -profile perf.data -gcov_version 2
expect_refusal 'missing.data' create_gcov -binary lto1 -gcov lto1_x.fda -profile missing.data -gcov_version 2
expect_refusal 'no functions' profile_merger lto1_gcc.fda --output_file sum.fda -gcov_version 2

echo "C++ with LTO, on which GCC 14 and older can crash, gets a warning"
for language in c c++; do
  echo 'volatile int sink; int main() { for (int i = 0; i < 99; ++i) sink = i; }' |
    gcc-12 -O2 -g -flto -x $language - -o linked
  record linked 1 linked.data
  create_gcov --binary=linked --profile=linked.data --out=linked.afdo 2>"$language.err"
done
create_gcov --binary=linked --profile=linked.data --out=linked.afdo --gcc_version=15 2>err
expect_match c++.err 'warning: linked: is C\+\+ built with -flto.*-fno-lto'
expect_no_match c.err flto
expect_no_match err flto

echo "the same in GCC 11, and in GCC 12.2, which asks for a version that it cannot read"
gcc-11 -O2 -g "$program" -o old
record old 229 old.data
create_gcov -binary old -gcov old.fda -profile old.data -gcov_version 1 2>err
expect_no_match err "warning: .*GCC"
gcc-11 -O2 -fauto-profile=old.fda -c "$program"
create_gcov -binary cc1 -gcov wrong.fda -profile perf.data -gcov_version 1 2>err
expect_equal "$(version_of wrong.fda)" 1 version
expect_match err 'warning: cc1: GCC 12 built .* for GCC 11.*--gcc_version=12'

echo "GCC's test suite, and the defaults and other flags of google/autofdo"
create_gcov --binary cc1 --profile=perf.data -gcov_version=2 --gcov=afdo.cc1.gcda
cmp afdo.cc1.gcda cc1_gcc.fda
cp cc1 data.binary
create_gcov -use_lbr --suffix_elision_policy all --nodemangle_symbol_names -jobs=1 2>err
cmp fbdata.afdo cc1_gcc.fda
expect_match err 'warning: --suffix_elision_policy has no effect'
create_gcov --out=- --jobs=7 --debug_dump 2>err | cmp - cc1_gcc.fda
expect_match err '^target total:4776'

echo "each way to name a release"
while read -r flag version; do
  create_gcov --binary=cc1 --out=out.afdo "$flag" 2>err
  expect_equal "$(version_of out.afdo)" "$version" "the version for $flag"
  expect_calls out.afdo 4776
done <<'END'
--gcc_version=9 1
--gcc_version=12.2.0 2
--gcc_version=15 2
--gcc_version=16 3
--gcov_version=3 3
--gcov_version=0x3430372a 875575082
--gcov_version=875575082 875575082
END
[[ -e out.afdo.imports && ! -e cc1_gcc.fda.imports ]] || fail "only the legacy version has imports"
llvm-profdata-19 merge --sample --text out.afdo -o llvm.txt
expect_match llvm.txt '^ 2(\.[0-9]+)?: 4776 target:4776$'

echo "refusals"
rm out.afdo
convert=(create_gcov --binary=cc1 --out=out.afdo)
expect_refusal 'no version .4.' "${convert[@]}" --gcov_version=4
expect_refusal 'gcc_version takes a release' "${convert[@]}" --gcc_version=twelve
expect_refusal 'GCC 16 does not read gcov version 2' "${convert[@]}" --gcc_version=16 --gcov_version=2
expect_refusal 'takes a share' "${convert[@]}" --sample_threshold_frac=5
expect_refusal 'leaves no function' "${convert[@]}" --sample_threshold_frac=0.99
clang-19 -O2 -g "$program" -o by-clang
record by-clang 229 clang.data
expect_refusal 'by-clang: .*create_llvm_prof' create_gcov --binary=by-clang --profile=clang.data --out=out.afdo
[[ ! -e out.afdo ]] || fail "a refusal left output"

head -c 100 cc1.fda >cut.fda
expect_refusal 'cut.fda: ' dump_gcov cut.fda
cat cc1.fda cc1.fda >joined.fda
expect_refusal 'joined.fda: .*profile_merger' dump_gcov joined.fda
expect_refusal 'llvm.txt: .*profile_show' dump_gcov llvm.txt
expect_refusal 'exactly one' dump_gcov cc1.fda cc1.fda
gcc-12 -fprofile-generate "$program" -o counting && ./counting 1
expect_refusal 'gcov-tool' dump_gcov counting*.gcda
