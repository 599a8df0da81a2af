// Whole functions to instructions, and which of those can run with no taken branch between them.

#ifndef FDO_CODE_FUNCTION_DECODER_H_
#define FDO_CODE_FUNCTION_DECODER_H_

#include <map>
#include <span>
#include <vector>

#include "code/disassembler.h"
#include "symbolize/elf_file.h"
#include "symbolize/function.h"

namespace fdo {

// Use one for each thread.
class FunctionDecoder {
 public:
  // The instructions of all its parts, in address order.
  std::vector<Instruction> Decode(const Function& function, const ElfFile& elf);

 private:
  std::map<Architecture, Disassembler> disassemblers_;
  std::vector<Instruction> scratch_;  // So that each result is allocated once.
};

// Whether no range can continue past `instruction`.
bool EndsRange(const Instruction& instruction, bool code_patches_itself);

// A stretch is a run of instructions with no forced branch, so a range stays within one. This
// gives, for each instruction, the index of the first of its stretch.
std::vector<uint32_t> FindStretches(std::span<const Instruction> instructions,
                                    bool code_patches_itself);

}  // namespace fdo

#endif  // FDO_CODE_FUNCTION_DECODER_H_
