// Machine code to instructions, through LLVM's disassembler.

#ifndef FDO_CODE_DISASSEMBLER_H_
#define FDO_CODE_DISASSEMBLER_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "code/instruction.h"
#include "symbolize/architecture.h"

namespace fdo {

// What an instruction does, whatever registers it was given and wherever it lies.
struct Operation {
  std::string_view name;           // "ADD". Empty if it cannot be decoded.
  std::vector<int64_t> constants;  // Without branch targets and places in the stack frame.
};

// An instruction in LLVM's terms. The views last as long as the disassembler.
struct InstructionText {
  struct Operand {
    uint64_t value = 0;       // A constant, or LLVM's number for a register.
    bool is_address = false;  // It was a distance from the instruction.
  };

  std::string_view opcode;    // Such as "ADD64ri8".
  std::string_view mnemonic;  // Such as "addq".
  bool is_no_op = false;
  std::vector<Operand> operands = {};  // Without the target of a direct branch.
};

// Use one for each thread.
class Disassembler {
 public:
  // For Architecture::kOther, every instruction is Flow::kNext and two bytes long. That is enough
  // to attribute samples, though not to check ranges.
  explicit Disassembler(Architecture architecture);
  Disassembler(Disassembler&&) noexcept;
  ~Disassembler();

  // The instruction at the start of `code`, which must not be empty. Its size is never 0.
  Instruction Decode(std::string_view code, ElfAddress address) const;

  // Appends every instruction of `code`.
  void DecodeAll(std::string_view code, ElfAddress address, std::vector<Instruction>& out) const;

  // Describes the instruction at the start of `code`.
  void Describe(std::string_view code, Operation& operation) const;

  // The assembly text of the instruction at the start of `code`.
  std::string Print(std::string_view code, ElfAddress address) const;

  // Fills `text`, and so keeps its memory, for the instruction at the start of `code`.
  void Spell(std::string_view code, ElfAddress address, InstructionText& text) const;

 private:
  struct Target;
  std::unique_ptr<Target> target_;
};

}  // namespace fdo

#endif  // FDO_CODE_DISASSEMBLER_H_
