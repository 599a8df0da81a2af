#include "context/flow_map.h"

#include <algorithm>

#include "code/execution_counts.h"
#include "code/kernel_patches.h"

namespace fdo {

FlowMap::FlowMap(const CodeSpace& code) : code_(code) {
  for (const Binary& binary : code.binaries()) binaries_.emplace_back(binary);
}

void FlowMap::Decode(size_t binary, const Function& function, Decoders& decoders,
                     DecodedFunction& out) const {
  const ElfFile& elf = code_.binaries()[binary].elf();
  const Disassembler& decoder =
      decoders.try_emplace(elf.architecture(), elf.architecture()).first->second;
  for (const AddressRange range : function.ranges) {
    decoder.DecodeAll(elf.BytesAt(range), range.begin, out.instructions);
  }
  const bool patches_itself = code_.IsKernelCode(binary);
  const Instruction* previous = nullptr;
  for (const Instruction& instruction : out.instructions) {
    const bool continues = previous != nullptr && previous->end() == instruction.address &&
                           !EndsRange(*previous, patches_itself);
    out.stretches.push_back(continues ? out.stretches.back() : instruction.address);
    previous = &instruction;
  }
}

std::optional<FlowMap::Found> FlowMap::Find(CodeOffset offset, Decoders& decoders) {
  if (!IsInside(offset)) return std::nullopt;
  const CodeSpace::Place place = code_.Locate(offset);
  DecodedBinary& binary = binaries_[place.binary];
  const Function* function = binary.symbols.Find(place.address);
  if (function == nullptr) return std::nullopt;
  DecodedFunction& decoded = binary.functions[function - binary.symbols.functions().data()];
  std::call_once(decoded.once, [&] { Decode(place.binary, *function, decoders, decoded); });
  const auto holder =
      std::ranges::upper_bound(decoded.instructions, place.address, {}, &Instruction::end);
  if (holder == decoded.instructions.end()) return std::nullopt;
  return Found{function, &decoded, static_cast<size_t>(holder - decoded.instructions.begin()),
               place.address};
}

FlowFacts FlowMap::Describe(CodeOffset offset, Decoders& decoders) {
  const std::optional<Found> found = Find(offset, decoders);
  if (!found) return {};
  const auto& [function, decoded, index, address] = *found;
  const std::vector<Instruction>& instructions = decoded->instructions;
  if (code_.IsKernelCode(code_.Locate(offset).binary)) {
    if (const std::optional<ElfAddress> entry = EntryAfterPadding(*function)) {
      return Describe(offset + (*entry - address), decoders);
    }
  }
  if (instructions[index].address != address && !MaySplit(offset, instructions[index])) return {};
  const auto returns = [&](size_t i) {
    return i < instructions.size() && instructions[i].flow == Flow::kReturn;
  };
  const bool is_entry = address == function->entry;
  const bool is_second = index > 0 && instructions[index - 1].address == function->entry;
  return {.flow = instructions[index].flow,
          .is_entry = is_entry,
          .is_frameless = is_entry || is_second || returns(index) || returns(index + 1),
          .start = static_cast<CodeOffset>(offset - (address - instructions[index].address)),
          .stretch = static_cast<CodeOffset>(offset + (decoded->stretches[index] - address)),
          .jump_target = static_cast<CodeOffset>(offset + (instructions[index].target - address))};
}

std::optional<CodeOffset> FlowMap::CallBefore(CodeOffset offset, Decoders& decoders) {
  const std::optional<Found> found = IsInside(offset) ? Find(offset - 1, decoders) : std::nullopt;
  if (!found) return std::nullopt;
  const Instruction& before = found->decoded->instructions[found->index];
  if (!before.is_call()) return std::nullopt;
  if (before.end() != found->address + 1 && !MaySplit(offset, before)) return std::nullopt;
  return offset - (found->address + 1 - before.address);
}

bool FlowMap::MaySplit(CodeOffset offset, const Instruction& instruction) const {
  const ElfFile& elf = code_.binaries()[code_.Locate(offset).binary].elf();
  return elf.is_kernel_code() && KernelMaySplit(instruction, elf);
}

}  // namespace fdo
