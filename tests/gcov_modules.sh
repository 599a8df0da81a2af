#!/bin/bash
# Module groups and dump_gcov agree with Debian's autofdo 0.19. No compiler of today records its
# options in the binary, so the sections are assembled here.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
need gcc-12 record_branches dpkg
# Its programs have the names of ours.
original=$(dpkg -L autofdo 2>/dev/null | sed -n 's|/create_gcov$||p') || need autofdo

# module FILE LANGUAGE KILOBYTES, with the code on standard input.
module() {
  mkdir -p "$(dirname "$1")"
  cat >"$1"
  cat >>options.s <<END
.section .gnu.switches.text.quote_paths; .string "$1"; .uleb128 1; .string "quoted"
.section .gnu.switches.text.bracket_paths; .string "$1"; .uleb128 2; .string "b", "bracket/dir"
.section .gnu.switches.text.system_paths; .string "$1"; .uleb128 0
.section .gnu.switches.text.cpp_defines; .string "$1"; .uleb128 1; .string "DSIZE=$3"
.section .gnu.switches.text.cpp_includes; .string "$1"; .uleb128 0
.section .gnu.switches.text.cl_args; .string "$1"; .uleb128 2; .string "-O2", "-Wall"
.section .gnu.switches.text.lipo_info; .string "$1"; .uleb128 $2, $3
END
  sources+=("$1")
}

module main.c 1 1000 <<'END'
void hot(int), warm(void), rare(void), large(void), foreign(void);
int main(void) {
  for (int i = 0; i < 500; i++) {
    hot(i);
    if (i % 10 < 8) large();
    if (i % 10 < 7) foreign();
    if (i % 10 < 3) warm();
    if (i % 10 < 1) rare();
  }
}
END
module lib/hot.c 1 2000 <<<'void leaf(void); void hot(int i) { if (i % 10 < 6) leaf(); }'
module lib/leaf.c 65537 300 <<<'void leaf(void) {}'
module warm.c 1 40 <<<'void warm(void) {}'
module rare.c 1 50 <<<'void rare(void) {}'
module large.c 1 4000000 <<<'void large(void) {}'
module foreign.c 2 70 <<<'void foreign(void) {}'
gcc-12 -O0 -gdwarf-4 -Wa,--noexecstack "${sources[@]}" options.s -o app
record_branches --every_branch --out=perf.data -- ./app 2>record.err
sample_merger --binary=app --profile=perf.data --output_file=samples 2>merge.err

# The module records, from the count after the section's tag and length to the working set.
records_of() { od -An -v -tx4 -w4 "$1" | sed -n '/ae000000/,/af000000/p' | tail -n +3; }

flags=(--binary=app --profile=samples --profiler=text --gcov_version=0x3430372a)
"$original/create_gcov" "${flags[@]}" --gcov=ungrouped.afdo
# Its create_gcov forms the groups before it has read any counts, so only profile_update finds any.
for option in --max_ggc_memory={2500,5000000} --cutoff_percent={30,85,100}; do
  "$original/profile_update" --binary=app --input=ungrouped.afdo "$option" --output=theirs.afdo
  create_gcov "${flags[@]}" "$option" --gcov=ours.afdo 2>convert.err
  expect_equal "$(cat ours.afdo.imports)" "$(cat theirs.afdo.imports)" "the imports with $option"
  expect_equal "$(records_of ours.afdo)" "$(records_of theirs.afdo)" "the records with $option"
done
expect_match ours.afdo.imports '^main.c: lib/hot.c lib/leaf.c warm.c$'

for profile in ours.afdo theirs.afdo; do
  expect_equal "$(dump_gcov $profile 2>dump.err)" "$("$original/dump_gcov" $profile)" "$profile's dump"
done

profile_merger ours.afdo theirs.afdo --output_file=merged.afdo 2>merge.err
expect_equal "$(records_of merged.afdo)" "$(records_of theirs.afdo)" "the merged records"
cmp merged.afdo.imports theirs.afdo.imports

# A module would stop any GCC that reads the other versions.
create_gcov --binary=app --profile=samples --gcov=current.afdo 2>convert.err
gcc-12 -O2 -fauto-profile=current.afdo -c main.c

printf 'main.c\0\5one option of five\0' >cut.section
objcopy --update-section .gnu.switches.text.cl_args=cut.section app damaged
expect_refusal 'damaged: section .gnu.switches.text.cl_args' \
  create_gcov --binary=damaged --profile=samples --gcov_version=0x3430372a
