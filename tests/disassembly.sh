#!/bin/bash
# The disassembly view, against llvm-objdump, llvm-profgen and a program's known counts.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/contexts_lib.sh
. "$source_dir/tests/contexts_lib.sh"
need llvm-objdump-19 llvm-profgen-19 ld.lld-19

# Each address with its mnemonic.
mnemonics() { awk '$1 ~ /^[0-9a-f]+:$/ { print $1, $2 }'; }

build_and_record app -fpseudo-probe-for-profiling
"${clang[@]}" --target=aarch64-linux-gnu -fuse-ld=lld -static -nostdlib -Wl,-e,main \
  -fpseudo-probe-for-profiling "$known" "$known_main" -o arm
for name in app arm; do
  create_llvm_prof --binary=$name --show_disassembly >$name.s
  expect_match $name.s '^Disassembly of section .text'
  diff <(mnemonics <$name.s) <(llvm-objdump-19 -d -z --no-show-raw-insn $name | mnemonics)
done
create_llvm_prof --binary=arm --show_source_locations --show_pseudo_probe >arm.s
expect_match arm.s '\s[^ ]*inner[^ ]*:[0-9.]+ @ [^ ]*outer[^ ]*:[0-9.]+ @ work:[0-9.]+$'
expect_match arm.s 'FUNC: [^ ]*inner[^ ]* Index: 1 +Type: Block +Inlined: @ work:[0-9]+ @ [^ ]*outer'

for extra in --show-source-locations --show-pseudo-probe; do
  flags=(--binary=app --show-disassembly-only "$extra" '--disassemble-functions=right,walk'
    --output=/dev/null)
  diff -w <(create_llvm_prof "${flags[@]}" | grep -E '^ |^<') \
    <(llvm-profgen-19 "${flags[@]}" 2>/dev/null | grep -E '^ |^<')
done

create_llvm_prof --binary=app --profile=app.data --show_disassembly --disassemble_functions=walk \
  --out=out.prof >walk.s
expect_match walk.s '^ +55 +[0-9a-f]+:\spushq'
expect_match walk.s '^ +44 +[0-9a-f]+:\scallq'
expect_match walk.s '^ +11 +[0-9a-f]+:\scallq'
expect_match out.prof '^main:'
expect_refusal "no function called 'absent'" \
  create_llvm_prof --binary=app --show_disassembly --disassemble_functions=absent
