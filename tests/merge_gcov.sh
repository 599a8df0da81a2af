#!/bin/bash
# profile_merger on GCC's profiles, as GCC's own bootstrap calls it.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
need gcc

cat >app.c <<'END'
volatile int sink;
void target(void) { sink = 1; }
void caller(void (*call)(void)) {
  call();
  sink = 2;
}
END
profile_of() { printf 'caller:%d:%d\n 1: %d target:%d\n 2: %d\n' $(($1 * 2)) "$1" "$1" "$1" "$1"; }

for version in 1 2 3 875575082; do
  profile_of 4776 | profile_merger --format=gcov --gcov_version=$version --out=cc1_a.fda - 2>err
  expect_match err "GCC's and LLVM's discriminators differ"
  profile_of 229 | profile_merger --gcov_version=$version --out=cc1_b.fda -
  profile_merger cc1_*.fda --output_file cc1.fda -gcov_version $version 2>err
  expect_no_match err warning
  profile_merger cc1_b.fda cc1_a.fda
  cmp cc1.fda fbdata.afdo
  profile_merger --format=text --out=- cc1.fda | cmp - <(profile_of 5005)
  cp cc1.fda "merged.$version"
done

major=$(gcc -dumpversion | cut -d. -f1)
gcc -O2 -g -fauto-profile="merged.$((major < 12 ? 1 : major < 16 ? 2 : 3))" -S app.c
expect_match app.s '\.text\.hot'

expect_refusal 'merged.1 is .*version 1 .* but merged.2 is .*version 2 .*--gcov_version' \
  profile_merger --out=mixed merged.1 merged.2
profile_merger --out=mixed --gcov_version=3 merged.1 merged.2 2>err
expect_match err 'converting gcov version 1'
profile_merger --out=- merged.3:2 | cmp - mixed
profile_of 1 >llvm
expect_refusal 'merged.2 is .*gcov.* but llvm is an LLVM' profile_merger --out=mixed merged.2 llvm
profile_merger --format=text --out=- merged.2 llvm | cmp - <(profile_of 5006)

profile_merger --out=huge merged.2:18446744073709551615 2>err
expect_match err overflow
dump_gcov huge >shown
expect_match shown "target:$(((1 << 61) - 1))\$"
head -c 100 merged.2 >part
expect_refusal 'part: .*cut off' profile_merger --out=mixed merged.2 part
