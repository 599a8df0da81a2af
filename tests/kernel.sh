#!/bin/bash
# A stand-in kernel and module run inside a program, and the recording is moved to kernel addresses.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/trace.sh
source "$source_dir/tests/trace.sh"
need gcc ld qemu-x86_64
[[ $(uname -m) == x86_64 ]] || skip "the stand-ins are built for x86-64"

programs=$source_dir/tests/programs
compile() { gcc -O2 -g -fPIE -fcf-protection=none -c "$programs/stand_in_$1.c" -o "${@:2}"; }
compile kernel kernel.o
compile kernel running.o -DRUNNING
compile module module.o
ld -r --build-id module.o -o stand-in.ko

cat >vmlinux.lds <<'END'
SECTIONS {
  . = 0xffffffff81000000;
  .text : { _text = .; . += 0x1000; _stext = .; *(.text) }
  .notes : { *(.note.*) }
  __jump_table : { __start___jump_table = .; *(__jump_table) __stop___jump_table = .; }
  .data ALIGN(0x1000) : { *(.data* .bss) }
}
END
ld --build-id -T vmlinux.lds -e system_call kernel.o -o vmlinux 2>/dev/null

# The module's sections lie as the kernel's loader puts them.
cat >driver.lds <<'END'
SECTIONS {
  .kernel ALIGN(0x1000) : { kernel_begin = .; running.o(.text) kernel_end = .; }
  .module ALIGN(0x1000) : {
    module_begin = .; module.o(.text .text.unlikely .exit.text) module_end = .;
  }
} INSERT AFTER .text;
END
gcc -O2 -no-pie -Wl,-T,driver.lds "$programs/stand_in_driver.c" running.o module.o -o driver
trace driver

# record OUT KERNEL_MAPPING MODULE_NAME [MODULE_ID]: KASLR has moved the kernel by 0x2a000000.
record() {
  write_recording "$1" <<END
map kernel $2 $(build_id_of vmlinux)
map kernel ffffffffc0001000 4000 0 /lib/modules/6.1.0-test/kernel/before.ko
map kernel ffffffffc0002000 4000 0 $3 ${4:-}
move $(address_of driver kernel_begin) $(address_of driver kernel_end) ffffffffab001000
move $(address_of driver module_begin) $(address_of driver module_end) ffffffffc0002000
trace $PWD/driver driver.log
END
}
at_text='ffffffffab000000 2000 ffffffffab000000 [kernel.kallsyms]_text'
module=/lib/modules/6.1.0-test/kernel/stand-in.ko.xz
record perf.data "$at_text" "$module" "$(build_id_of stand-in.ko)"

# line_of FILE FUNCTION COMMENT: how many lines below the function's first the comment is.
line_of() {
  awk -v start="void $2(" -v comment="$3" \
    'index($0, start) && /{$/ { first = NR } index($0, comment) { print NR - first }' \
    "$programs/stand_in_$1.c"
}

# only FUNCTION PROFILE
only() { awk -v name="$1:" '/^[^ ]/ { inside = index($0, name) == 1 } inside' "$2"; }

both=(--binary=vmlinux --binary=stand-in.ko)
create_llvm_prof "${both[@]}" --profile=perf.data --out=kernel.prof
only system_call kernel.prof >system_call.prof
expect_match system_call.prof '^system_call:[0-9]+:600$'
expect_match system_call.prof "^ $(line_of kernel system_call 'Every fourth'): 150$"
expect_match system_call.prof ': 600 fast_path:400 slow_path:200$'
expect_match system_call.prof "^ $(line_of kernel system_call Never): 0$"
expect_match system_call.prof "^ $(line_of kernel system_call Always): 600$"
only module_work kernel.prof >module_work.prof
expect_match module_work.prof '^module_work:[0-9]+:300$'
expect_match module_work.prof "^  $(line_of module account Inlined): 300$"
expect_match module_work.prof "^ $(line_of module module_work 'In the cold part'): 60$"
expect_match module_work.prof ': 60 module_error:60$'
expect_match kernel.prof '^kernel_service:[0-9]+:300$'
expect_match kernel.prof '^module_stop:[0-9]+:1$'
expect_no_match kernel.prof module_start

create_gcov "${both[@]}" --profile=perf.data --gcov=kernel.afdo
dump_gcov kernel.afdo >gcov.txt
expect_match gcov.txt '^system_call total:[0-9]+ head:600$'
expect_match gcov.txt 'fast_path:400 +slow_path:200'
expect_match gcov.txt '^module_work total:[0-9]+ head:300$'
expect_match gcov.txt '^module_error total:[0-9]+ head:60$'

create_fdata vmlinux -p perf.data -o vmlinux.fdata
expect_equal "$(edge_count vmlinux.fdata system_call fast_path/1)" 400 "calls of fast_path"
expect_equal "$(edge_count vmlinux.fdata '[unknown]' kernel_service)" 300 "calls from the module"
site=$(printf %x $((0x$(address_of vmlinux site) - 0x$(address_of vmlinux system_call))))
expect_match vmlinux.fdata "^1 system_call $site 1 system_call [0-9a-f]+ 0 600$"
create_fdata stand-in.ko -p perf.data -o module.fdata
expect_equal "$(edge_count module.fdata module_work module_work.cold/1)" 60 "jumps to the cold part"
expect_equal "$(edge_count module.fdata module_work.cold/1 module_error)" 60 "calls from there"

# Other ways in which perf describes the same kernel.
for way in \
  "ffffffffab001000 1000 ffffffffab001000 [kernel.kallsyms]_stext|[stand_in]" \
  "0 ffffffffffffffff ffffffffab000000 [kernel.kallsyms]_text|$module" \
  "ffffffffab000000 2000 0 [kernel.kallsyms]|/vendor/lib/modules/stand-in.ko"; do
  record other.data "${way%|*}" "${way#*|}"
  create_llvm_prof "${both[@]}" --profile=other.data --out=- | cmp - kernel.prof
done

# A module as it is installed, with its debug info apart.
objcopy --only-keep-debug stand-in.ko module.debug
mkdir installed
objcopy --strip-debug --add-gnu-debuglink=module.debug stand-in.ko installed/stand-in.ko
create_llvm_prof --binary=vmlinux --binary=installed/stand-in.ko --debug_dir=. --profile=perf.data \
  --out=- | cmp - kernel.prof

refuses() { expect_refusal "$1" create_llvm_prof --binary="$2" --profile="$3" --out=refused; }
record other.data "$at_text" "$module" 0123456789abcdef
refuses 'stand-in.ko has build id .* 0123456789abcdef' stand-in.ko other.data
record other.data "$at_text" "${module/6.1.0/6.2.0}"
refuses 'is for Linux 6.1.0-test, but .*/6.2.0-test/' stand-in.ko other.data
record other.data '0 0 0 [kernel.kallsyms]_text' "$module"
refuses 'kptr_restrict=0' vmlinux other.data
write_recording other.data <<<'sample ffffffffab001000 ffffffffab001004/ffffffffab001000'
refuses 'kptr_restrict=0' vmlinux other.data
echo boot code >vmlinuz-6.1.0-test
refuses 'is a boot image.*name the vmlinux' vmlinuz-6.1.0-test perf.data
