#include "record/x86/machine.h"

#include <cpuid.h>
#include <ucontext.h>

#include <csignal>
#include <iterator>

extern "C" {
void fdo_machine_enter(fdo::Machine* machine);
void fdo_machine_leave();
void fdo_machine_translate_rsi();
void fdo_machine_translate_rdi();
void fdo_machine_translate_rbx();
void fdo_machine_take_branch();
void fdo_machine_find_block();
void fdo_machine_note_value();
}

namespace fdo {

static_assert(offsetof(Machine, stack_pointer) == 16 && offsetof(Machine, exit) == 28 &&
              offsetof(Machine, next_block) == 32 && offsetof(Machine, block_address) == 104 &&
              offsetof(Machine, registers) == 168 && offsetof(Machine, address) == 304 &&
              offsetof(Machine, vector_state) == 384 &&
              offsetof(Machine, blocks) == 384 + 16384 + 16 * 0x60001);
static_assert(offsetof(TakenBranch, register_hash) == 24 && offsetof(TakenBranch, size) == 29 &&
              sizeof(TakenBranch) == 32);
static_assert(offsetof(Machine::Note, site) == 32 && sizeof(Machine::Note) == 40);

asm(R"(
  .pushsection .text
  .set .Lsaved, 0
  .set .Lstack_pointer, 16
  .set .Lsite, 24
  .set .Lexit, 28
  .set .Lnext_block, 32
  .set .Lblock_address, 104
  .set .Lpage_offset, 120
  .set .Llog, 128
  .set .Llog_end, 136
  .set .Lhost_stack, 144
  .set .Lhelper_stack, 152
  .set .Lflags, 160
  .set .Lregisters, 168
  .set .Lxsave_mask, 296
  .set .Lhost_mxcsr, 300
  .set .Laddress, 304
  .set .Lnext_note, 312
  .set .Llast_note, 320
  .set .Lvector_state, 384
  .set .Lpages, 384 + 16384
  .set .Lblocks, .Lpages + 16 * 0x60001
  .set .Lexit_branch, 1
  .set .Lexit_page, 2

  # Inside a helper the Machine lies this far above the stack pointer.
  .set .Lm, 40

  .macro fdo_function name
    .p2align 4
    .globl fdo_machine_\name
    .hidden fdo_machine_\name
    fdo_machine_\name:
  .endm

  # Frees rax, rcx, rdx and the flags. LAHF and SAHF are many times faster than PUSHF and POPF.
  .macro fdo_borrow
    push %rax; push %rcx; push %rdx
    lahf; seto %al
    push %rax
  .endm
  .macro fdo_give_back
    pop %rax
    add $127, %al; sahf
    pop %rdx; pop %rcx; pop %rax
  .endm

  # Loads rcx with the value for the key in rdx.
  .macro fdo_probe table, missing
    mov %edx, %ecx
    and $0x3ffff, %ecx
    shl $4, %ecx
    cmp %rdx, .Lm+\table(%rsp,%rcx)
    je 8f
  7:cmpq $0, .Lm+\table(%rsp,%rcx)
    je \missing
    add $16, %ecx
    cmp %rdx, .Lm+\table(%rsp,%rcx)
    jne 7b
  8:mov .Lm+\table+8(%rsp,%rcx), %rcx
  .endm

  .irp register, rsi, rdi, rbx
  fdo_function translate_\register
    fdo_borrow
    mov %\register, %rdx
    shr $12, %rdx
    fdo_probe .Lpages, 2f
  1:add %rcx, %\register
    fdo_give_back
    ret
  2:mov %\register, .Lm+.Laddress(%rsp)
    movb $.Lexit_page, .Lm+.Lexit(%rsp)
    call .Lleave_from_helper
    mov .Lm+.Lpage_offset(%rsp), %rcx
    jmp 1b
  .endr

  fdo_function note_value
    fdo_borrow
    mov .Lm+.Lnext_note(%rsp), %rcx
    mov %rsi, (%rcx)
    mov %rdx, 8(%rcx)
    mov .Lm+.Lblock_address(%rsp), %rax
    mov %rax, 16(%rcx)
    mov .Lm+.Llog(%rsp), %rax
    mov %rax, 24(%rcx)
    mov .Lm+.Lsite(%rsp), %eax
    mov %eax, 32(%rcx)
    cmp .Lm+.Llast_note(%rsp), %rcx
    je 1f
    addq $40, .Lm+.Lnext_note(%rsp)
  1:fdo_give_back
    ret

  fdo_function find_block
    fdo_borrow
    mov %rsi, .Lm+.Lblock_address(%rsp)
    jmp 1f
  fdo_function take_branch
    fdo_borrow
    mov .Lm+.Lsaved(%rsp), %edx
    add .Lm-16(%rsp), %edx
    add %edx, %edx
    add .Lm-32(%rsp), %edx
    .irp register, rcx, rbx, rbp, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    lea (%\register,%rdx,2), %edx
    .endr
    mov .Lm+.Llog(%rsp), %rcx
    movzbl .Lm+.Lsite+2(%rsp), %eax
    add .Lm+.Lblock_address(%rsp), %rax
    mov %rax, (%rcx)
    mov %rsi, 8(%rcx)
    mov .Lm+.Lstack_pointer(%rsp), %rax
    mov %rax, 16(%rcx)
    mov %edx, 24(%rcx)
    mov .Lm+.Lsite(%rsp), %eax
    mov %eax, 28(%rcx)
    add $32, %rcx
    mov %rcx, .Lm+.Llog(%rsp)
    mov %rsi, .Lm+.Lblock_address(%rsp)
    cmp .Lm+.Llog_end(%rsp), %rcx
    je 3f
  1:mov %rsi, %rdx
    shr $12, %rdx
    not %rdx
    fdo_probe .Lpages, 3f
    lea (%rsi,%rcx), %rdx
    fdo_probe .Lblocks, 3f
  2:mov %rcx, .Lm+.Lnext_block(%rsp)
    mov .Lm+.Lsaved(%rsp), %rsi
    fdo_give_back
    ret
  3:movb $.Lexit_branch, .Lm+.Lexit(%rsp)
    lea 4f(%rip), %rcx
    jmp 2b
  4:call fdo_machine_leave

  .macro fdo_each_register move
    .set .Lat, .Lregisters
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
      .ifnc \register, rsp
      .ifnc \register, rdi
        \move \register
      .endif
      .endif
      .set .Lat, .Lat + 8
    .endr
  .endm
  .macro fdo_store register
    mov %\register, .Lat(%rdi)
  .endm
  .macro fdo_load register
    mov .Lat(%rdi), %\register
  .endm

  .Lleave_from_helper:
    push %rdi
    lea .Lm+16(%rsp), %rdi
    jmp 1f
  fdo_function leave
    push %rdi
    lea 16(%rsp), %rdi
  1:fdo_each_register fdo_store
    popq .Lregisters+56(%rdi)
    pushfq
    popq .Lflags(%rdi)
    mov %rsp, .Lhelper_stack(%rdi)
    mov .Lhost_stack(%rdi), %rsp
    mov .Lxsave_mask(%rdi), %eax
    xor %edx, %edx
    test %eax, %eax
    jz 2f
    xsave64 .Lvector_state(%rdi)
    jmp 3f
  2:fxsave64 .Lvector_state(%rdi)
  3:cld
    fninit
    ldmxcsr .Lhost_mxcsr(%rdi)
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
    ret

  fdo_function enter
    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
    mov %rsp, .Lhost_stack(%rdi)
    stmxcsr .Lhost_mxcsr(%rdi)
    mov .Lxsave_mask(%rdi), %eax
    xor %edx, %edx
    test %eax, %eax
    jz 1f
    xrstor64 .Lvector_state(%rdi)
    jmp 2f
  1:fxrstor64 .Lvector_state(%rdi)
  2:mov .Lhelper_stack(%rdi), %rsp
    pushq .Lflags(%rdi)
    popfq
    fdo_each_register fdo_load
    mov .Lregisters+56(%rdi), %rdi
    ret
  .popsection
)");

namespace {

// For the signal handler, which gets no argument of ours.
thread_local Machine* volatile running = nullptr;

void LeaveAfterFault(int signal, siginfo_t* info, void* context) {
  if (info->si_code <= 0) return;  // Someone sent it to the process group.
  Machine* machine = running;
  if (machine == nullptr) {
    std::signal(signal, SIG_DFL);
    return;
  }
  machine->exit = Machine::Exit::kFault;
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RSP] = reinterpret_cast<greg_t>(machine) - 8;
  registers[REG_RIP] = reinterpret_cast<greg_t>(&fdo_machine_leave);
}

// A guest instruction that would fault in the program faults here too, as in a division by zero.
class FaultCatcher {
 public:
  FaultCatcher(char* stack, size_t size) {
    const stack_t alternate{.ss_sp = stack, .ss_size = size};
    sigaltstack(&alternate, &earlier_);
    struct sigaction action{};
    action.sa_sigaction = LeaveAfterFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigset_t faults{};
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
      sigaction(signal, &action, nullptr);
      sigaddset(&faults, signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
  }
  // AddressSanitizer unmaps whichever stack an ending thread has.
  ~FaultCatcher() { sigaltstack(&earlier_, nullptr); }

 private:
  stack_t earlier_{};
};

uint32_t XsaveMask() {
  constexpr uint32_t kThroughAvx512 = 0xe7;  // Not the protection keys, which would bind us too.
  unsigned words[4] = {};
  __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]);
  return (words[2] & bit_OSXSAVE) != 0 ? kThroughAvx512 : 0;
}

}  // namespace

uint32_t ProbeTable::SlotOf(uint64_t key) const {
  uint32_t slot = key % kHomeSlots;
  while (slots_[slot].key != 0 && slots_[slot].key != key) ++slot;
  return slot;
}

void ProbeTable::Insert(uint64_t key, uint64_t value) {
  if (used_.size() == kCapacity) Clear();
  const uint32_t slot = SlotOf(key);
  if (slots_[slot].key == 0) used_.push_back(slot);
  slots_[slot] = {key, value};
}

void ProbeTable::Clear() {
  for (const uint32_t slot : used_) slots_[slot] = {};
  used_.clear();
}

void Machine::Initialize() {
  translate_rsi = fdo_machine_translate_rsi;
  translate_rdi = fdo_machine_translate_rdi;
  translate_rbx = fdo_machine_translate_rbx;
  take_branch = fdo_machine_take_branch;
  find_block = fdo_machine_find_block;
  leave = fdo_machine_leave;
  note_value = fdo_machine_note_value;
  last_note = std::end(notes) - 1;
  xsave_mask = XsaveMask();
}

void Machine::CatchFaults() {
  thread_local const FaultCatcher catcher(signal_stack, sizeof signal_stack);
}

Machine::Exit Machine::Enter(const void* code) {
  const void** top = reinterpret_cast<const void**>(this) - 1;
  *top = code;
  helper_stack = static_cast<void*>(top);
  page_is_optional = false;
  return Continue();
}

Machine::Exit Machine::Continue() {
  exit = Exit::kInstruction;
  running = this;
  fdo_machine_enter(this);
  running = nullptr;
  return exit;
}

}  // namespace fdo
