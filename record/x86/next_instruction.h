// The one instruction that a stopped thread will run next.

#ifndef FDO_RECORD_X86_NEXT_INSTRUCTION_H_
#define FDO_RECORD_X86_NEXT_INSTRUCTION_H_

#include <optional>

#include "record/log/taken_branch.h"
#include "record/process/memory.h"
#include "record/x86/decoder.h"
#include "record/x86/registers.h"

namespace fdo {

inline BranchKind BranchKindOf(X86Kind kind) {
  return kind == X86Kind::kConditionalJump ? BranchKind::kConditionalJump
         : kind == X86Kind::kCall          ? BranchKind::kCall
         : kind == X86Kind::kReturn        ? BranchKind::kReturn
                                           : BranchKind::kJump;
}

class NextInstruction {
 public:
  NextInstruction() = default;
  NextInstruction(pid_t tid, const Registers& registers) : address_(registers.pc()) {
    char code[kLongestX86Instruction];
    const X86Instruction next = DecodeX86({code, ReadMemory(tid, address_, code, sizeof code)});
    kind_ = next.kind;
    size_ = next.bytes.size();
  }

  bool is_system_call() const { return kind_ == X86Kind::kSystemCall; }

  // The branch that it took, given the registers after it.
  std::optional<TakenBranch> Taken(const Registers& after) const {
    const bool taken = kind_ == X86Kind::kConditionalJump ? after.pc() != address_ + size_
                                                          : kind_ > X86Kind::kConditionalJump;
    if (!taken) return std::nullopt;
    return TakenBranch{address_, after.pc(), after.sp(), 0, BranchKindOf(kind_), size_};
  }

 private:
  RuntimeAddress address_ = 0;
  X86Kind kind_ = X86Kind::kUnsupported;
  uint8_t size_ = 0;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_NEXT_INSTRUCTION_H_
