#include "code/lazy_code.h"

#include <algorithm>

namespace fdo {

LazyCode::LazyCode(const Binary& binary, bool code_patches_itself)
    : elf_(binary.elf()),
      patches_itself_(code_patches_itself),
      symbols_(binary),
      decoded_(symbols_.functions().size()) {}

std::optional<LazyCode::Place> LazyCode::Find(ElfAddress address, FunctionDecoder& decoder) {
  const Function* function = symbols_.Find(address);
  if (function == nullptr) return std::nullopt;
  Decoded& decoded = decoded_[function - symbols_.functions().data()];
  std::call_once(decoded.once, [&] {
    decoded.instructions = decoder.Decode(*function, elf_);
    decoded.stretches = FindStretches(decoded.instructions, patches_itself_);
  });
  const std::vector<Instruction>& instructions = decoded.instructions;
  const size_t index =
      std::ranges::upper_bound(instructions, address, {}, &Instruction::end) - instructions.begin();
  if (index == instructions.size()) return std::nullopt;
  return Place{function, instructions, index, instructions[decoded.stretches[index]].address};
}

}  // namespace fdo
