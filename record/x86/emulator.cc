#include "record/x86/emulator.h"

#include <elf.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>

#include "base/byte_cursor.h"
#include "record/x86/gather_instruction.h"
#include "record/x86/string_instruction.h"
#include "record/x86/value_sites.h"

namespace fdo {
namespace {

// The arena holds the helpers' stack, the Machine and the translated code, in that order.
constexpr size_t kMachineOffset = 4096;
constexpr size_t kCodeOffset = 14 << 20;
constexpr size_t kCodeSize = 64 << 20;
static_assert(kMachineOffset + sizeof(Machine) < kCodeOffset);

// Ends a run early, as each such instruction costs as much as dozens of branches.
constexpr size_t kMostInterpreted = 1 << 14;

constexpr size_t kBranchesBetweenLooksAtClock = 512;

constexpr uint64_t kEmulatedFlags = 0xcd5;  // The arithmetic ones and the direction.

constexpr decltype(&Registers::rax) kRegisterFields[] = {
    &Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
    &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi,
    &Registers::r8,  &Registers::r9,  &Registers::r10, &Registers::r11,
    &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15};

}  // namespace

Emulator::Emulator(bool for_write_back)
    : for_write_back_(for_write_back),
      arena_(kCodeOffset + kCodeSize, PROT_READ | PROT_WRITE | PROT_EXEC),
      machine_(*new (arena_.data() + kMachineOffset) Machine),
      translator_(machine_, {arena_.data() + kCodeOffset, kCodeSize}),
      memory_(for_write_back),
      pages_(machine_.pages),
      blocks_(machine_.blocks) {
  machine_.Initialize();
}

void Emulator::Prepare(pid_t tid, std::shared_ptr<const Regions> regions) {
  machine_.CatchFaults();
  if ((ran_changeable_code_ && regions != regions_) || translator_.half_full()) {
    blocks_.Clear();
    ran_changeable_code_ = false;
  }
  if (translator_.half_full()) translator_.Clear();
  tid_ = tid;
  regions_ = std::move(regions);
  memory_.Open(tid, *regions_);
  pages_.Clear();
}

bool Emulator::Start(const Registers& registers, Clock::time_point deadline) {
  registers_ = registers;
  deadline_ = deadline;
  memory_.Reset(deadline);
  pages_.Clear();
  interpreted_ = pages_read_ = 0;
  for (int i = 0; i < 16; ++i) machine_.registers[i] = registers.*kRegisterFields[i];
  machine_.stack_pointer = registers.rsp;
  machine_.flags = registers.eflags & kEmulatedFlags;
  machine_.fs_base = registers.fs_base;
  machine_.gs_base = registers.gs_base;
  // The stack is out of reach if the thread has called exec since its regions were read.
  return registers.runs_64_bit_code() &&
         (for_write_back_ || memory_.Find(registers.rsp) != nullptr) && TransferVectorState(false);
}

Emulator::Stop Emulator::Run(size_t limit, std::vector<TakenBranch>& branches,
                             std::vector<SeenValue>* values) {
  Stop stop = Stop::kLimit;
  for (bool filled = true; limit > 0 && filled && stop == Stop::kLimit;) {
    const size_t before = branches.size();
    branches.resize(before + std::min(limit, kBranchesBetweenLooksAtClock));
    machine_.log = branches.data() + before;
    machine_.log_end = branches.data() + branches.size();
    machine_.next_note = machine_.notes;
    stop = RunUntilLogIsFull();
    filled = machine_.log == machine_.log_end;
    branches.resize(machine_.log - branches.data());
    limit -= branches.size() - before;
    if (values == nullptr) continue;
    for (const Machine::Note& note : std::span(machine_.notes, machine_.next_note)) {
      values->push_back(ValueOf(note, branches));
    }
  }
  machine_.registers[kRsp] = machine_.stack_pointer;
  for (int i = 0; i < 16; ++i) registers_.*kRegisterFields[i] = machine_.registers[i];
  registers_.eflags = (registers_.eflags & ~kEmulatedFlags) | (machine_.flags & kEmulatedFlags);
  return stop;
}

Emulator::Stop Emulator::RunUntilLogIsFull() {
  while (machine_.log != machine_.log_end) {
    const Machine::Exit exit = RunBlock();
    if (Clock::now() >= deadline_) return Stop::kOutOfTime;
    if (exit == Machine::Exit::kBranch) {
      registers_.rip = machine_.block_address;
      continue;
    }
    if (exit != Machine::Exit::kInstruction) return Stop::kFault;
    registers_.rip = machine_.block_address + machine_.site.offset;
    if (machine_.site.is_system_call) return Stop::kSystemCall;
    if (const std::optional<Stop> stop = Interpret()) {
      return Clock::now() >= deadline_ ? Stop::kOutOfTime : *stop;
    }
    if (++interpreted_ >= kMostInterpreted) break;
  }
  return Stop::kLimit;
}

std::string_view Emulator::CodeAt(RuntimeAddress address) {
  const MemoryRegion* region = FindRegion(*regions_, address);
  if (region == nullptr || !region->executable) return {};
  const size_t size = std::min(Translator::kLongestBlock, region->addresses.end - address);
  const char* code = memory_.Find(address);
  if (code == nullptr || memory_.Find(address + size - 1) == nullptr) return {};
  return {code, size};
}

// A block's key is its place in its file, so the processes of one build share their translations,
// and code that has run before need not even be read. Other code is known by its address.
const void* Emulator::FindBlock(RuntimeAddress address) {
  const MemoryRegion* region = FindRegion(*regions_, address);
  if (region == nullptr || !region->executable) return nullptr;
  // Code that can change under its translation is left to the real thread.
  if (for_write_back_ && (region->writable || region->shared)) return nullptr;
  ran_changeable_code_ |= region->identity == 0;
  const uint64_t distance =
      region->identity == 0 ? 0 : region->identity + region->offset - region->addresses.begin;
  pages_.Insert(~(address / ShadowMemory::kPageSize), distance);
  const uint64_t key = address + distance;
  if (const uint64_t known = blocks_.Find(key)) return std::bit_cast<const void*>(known);
  const std::string_view code = CodeAt(address);
  const void* block = code.empty() ? nullptr : translator_.Translate(key, code);
  if (block != nullptr) blocks_.Insert(key, reinterpret_cast<uint64_t>(block));
  return block;
}

Machine::Exit Emulator::RunBlock() {
  const void* block = FindBlock(registers_.rip);
  if (block == nullptr) return Machine::Exit::kFault;
  machine_.block_address = registers_.rip;
  Machine::Exit exit = machine_.Enter(block);
  for (; exit == Machine::Exit::kPage; exit = machine_.Continue()) {
    if (const char* copy = memory_.Find(machine_.address)) {
      machine_.page_offset = reinterpret_cast<uint64_t>(copy) - machine_.address;
      ++pages_read_;
      pages_.Insert(machine_.address / ShadowMemory::kPageSize, machine_.page_offset);
    } else if (!machine_.page_is_optional || memory_.refused()) {
      return Machine::Exit::kFault;
    }
  }
  return exit;
}

// Runs an instruction that has no translation. Nothing if it is done and the next may follow.
std::optional<Emulator::Stop> Emulator::Interpret() {
  const X86Instruction instruction = DecodeX86(CodeAt(registers_.rip));
  if (instruction.kind == X86Kind::kString) {
    const StringOutcome outcome = RunString(instruction, machine_, memory_);
    if (outcome == StringOutcome::kFault) return Stop::kFault;
    if (outcome == StringOutcome::kUnfinished) return Stop::kLimit;
  } else if (instruction.kind == X86Kind::kGatherOrScatter) {
    if (!RunGatherOrScatter(instruction, machine_, memory_)) return Stop::kFault;
  } else {
    return Stop::kUnsupported;
  }
  registers_.rip += instruction.bytes.size();
  return std::nullopt;
}

CallStack Emulator::WalkStack(bool after_call) {
  std::vector<CallStack::Frame> frames;
  const auto add_frame = [&](RuntimeAddress slot) {
    const char* word = memory_.Find(slot);
    const RuntimeAddress caller = word != nullptr ? Load<uint64_t>(word) : 0;
    const MemoryRegion* region = FindRegion(*regions_, caller);
    if (region == nullptr || !region->executable) return false;
    frames.push_back({slot, caller});
    return true;
  };
  if (after_call) add_frame(registers_.rsp);
  RuntimeAddress lowest = registers_.rsp;
  for (RuntimeAddress frame = registers_.rbp; frames.size() < CallStack::kDeepestChain;) {
    const char* link = frame >= lowest && frame % 8 == 0 ? memory_.Find(frame) : nullptr;
    if (link == nullptr || !add_frame(frame + 8)) break;
    lowest = frame + 16;
    frame = Load<uint64_t>(link);
  }
  std::ranges::reverse(frames);
  return CallStack(std::move(frames));
}

bool Emulator::WriteBack() {
  registers_.orig_rax = -1;  // Or the kernel would take rax for the result of a system call.
  return memory_.WriteBack() && TransferVectorState(true) && SetRegisters(tid_, registers_);
}

bool Emulator::TransferVectorState(bool to_thread) {
  iovec state{machine_.vector_state, vector_state_size_};
  const uint64_t set = machine_.xsave_mask != 0 ? NT_X86_XSTATE : NT_PRFPREG;
  if (!Ptrace(to_thread ? PTRACE_SETREGSET : PTRACE_GETREGSET, tid_, set, &state)) return false;
  vector_state_size_ = state.iov_len;
  return true;
}

}  // namespace fdo
