#include "code/sampled_code.h"

#include <algorithm>

#include "base/parallel.h"
#include "code/disassembler.h"

namespace fdo {

std::optional<size_t> SampledFunction::InstructionAt(ElfAddress address) const {
  const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
  if (found == instructions.end() || found->address != address) return std::nullopt;
  return found - instructions.begin();
}

SampledCode::SampledCode(std::vector<SampledFunction> functions, const ElfFile& elf, int jobs)
    : functions_(std::move(functions)), patches_itself_(elf.is_kernel_code()) {
  std::ranges::stable_sort(functions_, {},
                           [](const SampledFunction& sampled) { return sampled.function.entry; });
  for (size_t i = 0; i < functions_.size(); ++i) {
    for (const AddressRange range : functions_[i].function.ranges) by_address_.Add(range, i);
  }
  by_address_.Freeze();

  struct Worker {
    std::optional<Disassembler> disassembler;
    std::vector<Instruction> decoded;
  };
  std::vector<Worker> workers(jobs);
  ParallelFor(jobs, functions_.size(), [&](size_t i, int worker) {
    auto& [disassembler, decoded] = workers[worker];
    if (!disassembler) disassembler.emplace(elf.architecture());
    decoded.clear();
    for (const AddressRange range : functions_[i].function.ranges) {
      disassembler->DecodeAll(elf.BytesAt(range), range.begin, decoded);
    }
    functions_[i].instructions = decoded;
  });
}

}  // namespace fdo
