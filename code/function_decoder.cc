#include "code/function_decoder.h"

namespace fdo {

std::vector<Instruction> FunctionDecoder::Decode(const Function& function, const ElfFile& elf) {
  const Disassembler& disassembler =
      disassemblers_.try_emplace(elf.architecture(), elf.architecture()).first->second;
  scratch_.clear();
  for (const AddressRange range : function.ranges) {
    disassembler.DecodeAll(elf.BytesAt(range), range.begin, scratch_);
  }
  return scratch_;
}

bool EndsRange(const Instruction& instruction, bool code_patches_itself) {
  if (code_patches_itself) return instruction.flow == Flow::kReturn;
  // 32-bit code finds its own address with a call to the next instruction, which is not recorded.
  if (instruction.flow == Flow::kCall && instruction.target == instruction.end()) return false;
  // A jump table can lead to the next instruction, which a software tracer does not see as a jump.
  return instruction.always_branches() && instruction.flow != Flow::kIndirectJump;
}

std::vector<uint32_t> FindStretches(std::span<const Instruction> instructions,
                                    bool code_patches_itself) {
  std::vector<uint32_t> stretches(instructions.size());
  for (uint32_t i = 1; i < instructions.size(); ++i) {
    const bool starts = EndsRange(instructions[i - 1], code_patches_itself) ||
                        instructions[i - 1].end() != instructions[i].address;
    stretches[i] = starts ? i : stretches[i - 1];
  }
  return stretches;
}

}  // namespace fdo
