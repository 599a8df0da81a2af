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

  // The assembly text of the instruction at the start of `code`.
  std::string Print(std::string_view code, ElfAddress address) const;

 private:
  struct Target;
  std::unique_ptr<Target> target_;
};

}  // namespace fdo

#endif  // FDO_CODE_DISASSEMBLER_H_
