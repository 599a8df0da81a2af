#include "context/flow_map.h"

#include "code/kernel_patches.h"

namespace fdo {

FlowMap::FlowMap(const CodeSpace& code) : code_(code) {
  for (size_t i = 0; i < code.binaries().size(); ++i) {
    binaries_.emplace_back(code.binaries()[i], code.IsKernelCode(i));
  }
}

FlowFacts FlowMap::Describe(CodeOffset offset, FunctionDecoder& decoder) {
  if (!IsInside(offset)) return {};
  const auto [binary, address] = code_.Locate(offset);
  const std::optional<LazyCode::Place> place = binaries_[binary].Find(address, decoder);
  if (!place) return {};
  const auto& [function, instructions, index, stretch] = *place;
  if (code_.IsKernelCode(binary)) {
    if (const std::optional<ElfAddress> entry = EntryAfterPadding(*function)) {
      return Describe(offset + (*entry - address), decoder);
    }
  }
  if (instructions[index].address != address && !MaySplit(binary, instructions[index])) return {};
  const auto returns = [&](size_t i) {
    return i < place->instructions.size() && place->instructions[i].flow == Flow::kReturn;
  };
  const bool is_entry = address == function->entry;
  const bool is_second = index > 0 && instructions[index - 1].address == function->entry;
  return {.flow = instructions[index].flow,
          .is_entry = is_entry,
          .is_frameless = is_entry || is_second || returns(index) || returns(index + 1),
          .start = static_cast<CodeOffset>(offset - (address - instructions[index].address)),
          .stretch = static_cast<CodeOffset>(offset + (stretch - address)),
          .jump_target = static_cast<CodeOffset>(offset + (instructions[index].target - address))};
}

std::optional<CodeOffset> FlowMap::CallBefore(CodeOffset offset, FunctionDecoder& decoder) {
  if (!IsInside(offset) || !IsInside(offset - 1)) return std::nullopt;
  const auto [binary, address] = code_.Locate(offset - 1);
  const std::optional<LazyCode::Place> place = binaries_[binary].Find(address, decoder);
  if (!place) return std::nullopt;
  const Instruction& before = place->instructions[place->index];
  if (!before.is_call()) return std::nullopt;
  if (before.end() != address + 1 && !MaySplit(binary, before)) return std::nullopt;
  return offset - (address + 1 - before.address);
}

bool FlowMap::MaySplit(size_t binary, const Instruction& instruction) const {
  const ElfFile& elf = code_.binaries()[binary].elf();
  return elf.is_kernel_code() && KernelMaySplit(instruction, elf);
}

}  // namespace fdo
