#!/bin/bash
# Samples reach their source although the kernel rewrote its code and its loader moved a module's.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/trace.sh
source "$source_dir/tests/trace.sh"
need gcc ld objcopy clang-19 ld.lld-19 llvm-objcopy-19
[[ $(uname -m) == x86_64 ]] || skip "the stand-in is built for x86-64"

source=$source_dir/tests/programs/patched_kernel.c
gcc -O1 -g -fno-pie -mcmodel=kernel -fcf-protection=none -fno-toplevel-reorder -c "$source" -o kernel.o
ld -Ttext=0xffffffff81000000 -e dispatch --defsym=_text=0xffffffff81000000 kernel.o -o image

# at SYMBOL [OFFSET]
at() { printf %x $((0x$(address_of image "$1") + ${2:-0})); }
# offset_of FUNCTION COMMENT
offset_of() {
  awk -v start="void $1(" -v comment="$2" \
    'index($0, start) { first = NR } index($0, comment) { print NR - first }' "$source"
}
kernel_map='map kernel ffffffff81000000 1000 ffffffff81000000 [kernel.kallsyms]_text'
outside=ffffffffc0000000

# Oldest first: "lfence; call *%r11" through FineIBT's check; a direct call and a no-op, through the
# count of the call depth; and a jump, a call and no-ops in place of one long instruction.
run=("$outside/$(at dispatch)"
  "$(at retpoline 3)/$(at __pfx_service)" "$(at __pfx_service 11)/$(at service)"
  "$(at service_return)/$(at retpoline 6)"
  "$(at paravirtual)/$(at __pfx_service 6)" "$(at service_return)/$(at paravirtual 5)"
  "$(at alternative 2)/$(at service)" "$(at service_return)/$(at alternative 7)"
  "$(at dispatch_return)/$outside")
newest_first() { printf '%s\n' "$@" | tac | tr '\n' ' '; }
{
  echo "$kernel_map"
  for _ in {1..10}; do echo "sample $outside $(newest_first "${run[@]}")"; done
} | write_recording perf.data
create_llvm_prof --binary=image --profile=perf.data --out=kernel.prof 2>log
expect_no_match log 'impossible|cannot run|no debug info'
expect_match kernel.prof '^service:[0-9]+:30$'
expect_match kernel.prof "^ $(offset_of service 'In the service'): 30$"
for place in retpoline 'paravirtual call' alternative; do
  expect_match kernel.prof "^ $(offset_of dispatch "After the $place"): 10$"
done
expect_equal "$(grep -c ' service:10$' kernel.prof)" 3 "lines that call the service"

objcopy --remove-section=.altinstructions image plain
create_llvm_prof --binary=plain --profile=perf.data --out=plain.prof 2>log
expect_match log 'cannot run in this code'

create_fdata image -p perf.data -o kernel.fdata
for place in retpoline paravirtual; do
  expect_match kernel.fdata \
    "^1 dispatch $(printf %x $((0x$(at $place) - 0x$(at dispatch)))) 1 service 0 0 10$"
done

# The second call is in progress, and its return address lies inside the file's instruction.
write_recording chains.data <<END
$kernel_map
chain $(at paravirtual 5)
sample $(at in_service 1) $(newest_first "${run[@]:0:5}")
END
create_llvm_prof --binary=image --profile=chains.data --out=chains.prof --csspgo_preinliner=0 \
  --gen_cs_nested_profile=0 --csprof_merge_cold_context=0
expect_match chains.prof "^\[dispatch:$(offset_of dispatch 'PLACE(retpoline') @ service\]:[1-9][0-9]*:1$"
expect_match chains.prof "^\[dispatch:$(offset_of dispatch 'PLACE(paravirtual') @ service\]:[0-9]+:1$"

# A program is no kernel, whatever its name: a range in it cannot pass a call.
echo 'void f(void) {} int main(void) { f(); __asm__("past: nop"); }' >program.c
gcc -g -no-pie program.c -o vmlinux
printf '1\n%x-%x:9\n0\n0\n' $((0x$(address_of vmlinux main) - 0x400000)) \
  $((0x$(address_of vmlinux past) - 0x400000)) >past_call.txt
expect_refusal 'cannot run in this code' create_gcov --binary=vmlinux --profile=past_call.txt --gcov=no

# An arm64 module whose stubs and exit code come before its functions of one instruction each.
# expect_module_code VERSION_MAGIC OFFSET: `second` is sampled at that offset from the module's start.
expect_module_code() {
  cat >module.c <<END
__attribute__((section(".modinfo"), used)) static const char info[] = "vermagic=$1";
__asm__(".section .plt, \"aw\"; .byte 0; .section .text.ftrace_trampoline, \"ax\"; .byte 0");
void one(void), two(void), three(void), four(void);
void first(void) {}
void second(void) {}
void third(void) {}
void calls(void) { one(), two(), one(), first(), two(); __asm__("nop"); }
__attribute__((section(".init.text"))) void start(void) { three(); }
__attribute__((section(".exit.text"))) void stop(void) { four(); }
END
  clang-19 --target=aarch64-linux-gnu -O1 -g -fno-inline -fdebug-info-for-profiling -c module.c
  for section in .plt .text.ftrace_trampoline .exit.text .text; do
    echo "SECTIONS { $section 0 : { *($section) } }"
  done >module.lds
  ld.lld-19 -r --build-id -T module.lds module.o -o arm.ko
  llvm-objcopy-19 --only-keep-debug arm.ko arm.debug
  llvm-objcopy-19 --strip-debug arm.ko stripped.ko
  write_recording arm.data <<END
map kernel ffff80007a000000 4000 0 [arm] $(build_id_of arm.ko)
sample $(printf %x $((0xffff80007a000000 + $2)))
END
  for files in arm.ko 'stripped.ko --debug_binary=arm.debug'; do
    # shellcheck disable=SC2086
    create_llvm_prof --binary=$files --profile=arm.data --use_lbr=false --out=arm.prof
    expect_equal "$(grep -o '^[a-z]*:' arm.prof)" second: "the function sampled in $files for $1"
  done
}
# Stubs of 12 bytes: for `one`, `two`, a spare, and `four` if the exit code stays. The loader leaves
# the last relocation of .text unsorted, which here follows its equal and so takes no stub.
expect_module_code '6.12.0 SMP mod_unload aarch64' $((4 * 12 + 12 + 4 + 4))
expect_module_code '6.1.0-13-arm64 SMP mod_unload aarch64' $((4 * 12 + 24 + 4 + 4))
expect_module_code '6.12.0 SMP aarch64' $((3 * 12 + 12 + 4))
