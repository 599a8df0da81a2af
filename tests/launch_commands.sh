#!/bin/bash
# fdo_cc changes no program, warning or dependency, breaks no command that works without it, gives
# the same bytes each time, and says when a profile is wrong. COMPILERS names other C compilers to try.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/launch_lib.sh
. "$source_dir/tests/launch_lib.sh"
read -ra compilers <<<"${COMPILERS:-gcc-12 clang-19}"
need "${compilers[@]}" record_branches ccache dwz ld.lld-19
export TMPDIR=$scratch/tmp CCACHE_DIR=$scratch/cache
mkdir tmp

launch() { fdo_cc --profile=app.prof "$cc" "$@"; }

# expect_as_plain ARGUMENT...: the same output, messages and status.
expect_as_plain() {
  { "$cc" "$@" || echo "status $?"; } &>plain.out
  { launch "$@" || echo "status $?"; } &>launched.out
  diff plain.out launched.out || fail "$cc $*: fdo_cc makes a difference"
}

check_messages() {
  expect_as_plain -O2 -E work.c
  expect_as_plain -O2 -MM work.c
  expect_as_plain --version
  expect_as_plain -O2 -c missing.c
  expect_as_plain -O2 -c work.c rare.c -o two.o
  sed 's/int sum = 0;/int sum, unused, table[2] = {0}; if (rounds) sum = table[rounds - rounds + 2];/' work.c >noisy.c
  mkdir -p noisy && mv noisy.c noisy/work.c
  expect_as_plain -O2 -I. -Wall -Wextra -c noisy/work.c
  expect_match plain.out unused
  rm work.o
  expect_as_plain -O2 -I. -Wall -Wextra -Werror -c noisy/work.c
  [[ ! -e work.o ]] || fail "a failed compilation left an object"
  # What configure asks.
  echo 'int main(void) { return 0; }' >conftest.c
  fdo_cc --profile=app.prof --fail_under=99 "$cc" -O2 -Werror conftest.c -o conftest -lm &>probe.out
  expect_equal "$(cat probe.out)" '' "a probe's messages"
}

check_dependencies() {
  local flags
  for flags in '-MD -c work.c' '-MMD -MP -MF obj/work.d -MT x -c work.c -o obj/w.o' \
    '-Wp,-MD,work.d -c work.c'; do
    # shellcheck disable=SC2086 # Several flags.
    for compiler in "$cc" launch; do
      "$compiler" -O2 $flags
      cat work.d obj/work.d 2>/dev/null | tr -s '\\\n ' '\n' >"${compiler##*/}.words" || true
      rm -f work.d obj/work.d
    done 2>&1
    expect_match launch.words '^app.prof$'
    grep -v app.prof launch.words | diff - "${cc##*/}.words" || fail "$cc $flags: other dependencies"
  done
}

check_forms_of_command() {
  echo "-O2 '-DNAME=a b' -c work.c" >arguments
  printf '.globl from_assembler\n.data\nfrom_assembler: .byte 1\n.section .note.GNU-stack,""\n' >extra.S
  cp main.c main.txt
  launch @arguments rare.c extra.S
  launch -O2 -S marks.c
  launch -O2 -x c main.txt -x none marks.s work.o rare.o extra.o -lm -o app 2>link.err
  expect_applied 50 app link.err
  expect_equal "$(./app)" "$answer" "mixed inputs"
  launch -O2 -x c -c - -o piped.o <marks.c
  launch -O2 -g -gsplit-dwarf main.c marks.c rare.c work.c -o obj/split 2>link.err
  [[ -s obj/split-work.dwo ]] || fail "$cc: the split debug info is gone"

  # A header that is gone shows that its precompiled form is used, with its macros.
  echo '#define FROM_HEADER 0' >ready.h
  launch -O2 -x c-header ready.h -o ready.h.gch
  if [[ $cc != *clang* ]]; then rm ready.h; fi
  sed 's/sum = 0/sum = FROM_HEADER/' work.c >noisy/work.c
  launch -O2 -Werror -Winvalid-pch -include ready.h -I. noisy/work.c main.c marks.c rare.c -o app 2>link.err
  expect_applied 100 app link.err

  # Assembly knows a static function by its name.
  { cat work.c && echo '__asm__(".pushsection .data; .quad Triple; .popsection");'; } >noisy/work.c
  launch -O2 -I. noisy/work.c main.c marks.c rare.c -o app 2>link.err
  expect_applied 100 app link.err

  local long
  long=$(printf 'directory%.0s/' {1..30})
  mkdir -p "$long"
  expect_equal "$(cd obj && marks app.prof ../work.c -o "../$long/work.o")" \
    "$(marks app.prof work.c -o "$PWD/obj/../work.o")" "a long path, and the profile above"
  expect_equal "$(marks app.prof work.c | cut -d' ' -f1)" Early=100 "an ordinary path"
}

# Here the source differs between GCC's two runs. That costs no third run, and hides no warning.
check_other_graphs() {
  printf '%s\n' '#!/bin/sh' 'echo run >>runs' 'case "$*" in *-flto*) set -- -DSURVEY "$@" ;; esac' \
    "exec $cc \"\$@\"" >counting-gcc
  chmod +x counting-gcc
  sed 's/int sum = 0;/&\n#ifndef SURVEY\nif (rounds == 77) { MARK(Added); }\n#endif\n/' work.c >noisy/work.c
  fdo_cc --profile=app.prof ./counting-gcc -O2 -Werror -I. -c noisy/work.c 2>messages
  expect_match messages 'warning: noisy/work.c: GCC gave some functions other graphs'
  expect_equal "$(wc -l <messages) $(wc -l <runs)" '1 2' 'the lines of messages, and the runs'
  echo '#define MARK other' >>noisy/work.c
  fdo_cc --profile=app.prof ./counting-gcc -O2 -I. -c noisy/work.c 2>messages
  expect_match messages redefined
  expect_no_match messages coverage-mismatch
}

check_caches() {
  local before=(ccache fdo_cc --profile=app.prof "$cc" -O2 -c work.c)
  launch -O2 -c work.c -o direct.o
  fdo_cc --profile=app.prof ccache "$cc" -O2 -c work.c
  cmp work.o direct.o
  ccache --clear --zero-stats >/dev/null
  "${before[@]}" && "${before[@]}"
  cmp work.o direct.o
  ccache --print-stats >statistics
  expect_match statistics '_cache_hit\s+1'
  cp app.prof kept.prof
  profile_merger --output_file=app.prof kept.prof:3 2>merge.err
  "${before[@]}"
  launch -O2 -c work.c -o direct.o
  cmp work.o direct.o
  mv kept.prof app.prof
}

# check_bytes FLAG...: at two paths, and with the debug info in a file of its own.
check_bytes() {
  local place
  for place in here somewhere/else; do
    mkdir -p "$place" && cp ./{main,marks,rare,work}.c marks.h "$place"
    (cd "$place" && launch -O2 -g -ffile-prefix-map="$PWD"=. "$@" "$PWD"/*.c -o app 2>link.err)
    expect_applied 100 app "$place/link.err"
  done
  cmp here/app somewhere/else/app
  objcopy --only-keep-debug --compress-debug-sections here/app app.debug
  strip here/app
  readelf -SW here/app >sections
  expect_no_match sections 'fdo|probe'
  make_profile stripped.prof here/app --debug_binary=app.debug
  expect_equal "$(marks stripped.prof work.c | cut -d' ' -f2)" Entered=5 "$cc $*, stripped"
}

check_reports() {
  local status=0
  fdo_cc "$cc" -O2 -c work.c
  launch -O2 work.o main.c marks.c rare.c -o app 2>link.err
  expect_match link.err 'warning: app: has 1 object from before this profile.*work.c'
  echo 'int Work(int rounds) { return rounds; }' >noisy/work.c
  fdo_cc --profile=app.prof --fail_under=90 "$cc" -O2 noisy/work.c main.c marks.c rare.c -o app \
    2>link.err || status=$?
  expect_equal "$status" 2 "the status of a stale profile"
  expect_match link.err 'time to record again.*Work'
  [[ ! -e app ]] || fail "make would take the failed link for done"

  expect_refusal 'gone.prof: no such profile' fdo_cc --profile=gone.prof "$cc" -O2 -c work.c
  head -c -40 app.prof >cut.prof
  expect_refusal 'cut.prof: ' fdo_cc --profile=cut.prof "$cc" -O2 -c work.c
  expect_refusal 'work.c: ' fdo_cc --profile=work.c "$cc" -O2 -c work.c
  expect_refusal 'without --profile' fdo_cc --fail_under=5 "$cc" -O2 -c work.c
  if [[ -e ../other.prof ]]; then
    expect_refusal 'other.prof: is not a profile for' fdo_cc --profile=other.prof "$cc" -O2 -c work.c
  fi

  # A profile from a build without fdo_cc is handed to the compiler as it is.
  "$cc" -O2 -g main.c marks.c rare.c work.c -o app
  make_profile lines.prof ./app
  fdo_cc --profile=lines.prof "$cc" -O2 main.c marks.c rare.c work.c -o with_lines 2>link.err
  expect_match link.err 'warning: lines.prof: has no graphs'
  cmp -s <(objdump -d app | cut -f3) <(objdump -d with_lines | cut -f3) && fail "it was not used"
  expect_equal "$(./with_lines)" "$answer" "a profile of lines"
}

for cc in "${compilers[@]}"; do
  mkdir -p "$scratch/${cc##*/}/obj" && cd "$scratch/${cc##*/}"
  cp "$programs"/* .
  "$cc" -O2 ./*.c -o app
  answer=$(./app)
  fdo_cc "$cc" -O2 ./*.c -o app
  make_profile app.prof ./app
  if [[ $cc == *clang* ]]; then
    lto=(-flto -fuse-ld=lld-19)
    # As git may check it out.
    sed -i 's/$/\r/' app.prof
  else
    lto=(-flto)
    dwz app -o shrunk
  fi
  check_messages
  check_dependencies
  check_forms_of_command
  if [[ $cc != *clang* ]]; then check_other_graphs; fi
  check_caches
  check_bytes -Wl,--gc-sections
  check_bytes "${lto[@]}" -Wl,--gc-sections
  check_reports
  cp app.prof ../other.prof
done
expect_equal "$(ls "$TMPDIR")" '' "temporary files"
