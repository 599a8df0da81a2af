#include "code/sampled_code.h"

#include <algorithm>

#include "base/parallel.h"
#include "code/function_decoder.h"

namespace fdo {

std::optional<size_t> SampledFunction::InstructionAt(ElfAddress address) const {
  const auto found = std::ranges::lower_bound(instructions, address, {}, &Instruction::address);
  if (found == instructions.end() || found->address != address) return std::nullopt;
  return found - instructions.begin();
}

SampledCode::SampledCode(std::vector<SampledFunction> functions, const ElfFile& elf,
                         const SymbolMap& symbols, int jobs, const Amend& amend)
    : functions_(std::move(functions)), patches_itself_(elf.is_kernel_code()) {
  std::ranges::stable_sort(functions_, {},
                           [](const SampledFunction& sampled) { return sampled.function.entry; });
  for (size_t i = 0; i < functions_.size(); ++i) {
    for (const AddressRange range : functions_[i].function.ranges) by_address_.Add(range, i);
  }
  by_address_.Freeze();

  std::vector<FunctionDecoder> decoders(jobs);
  ParallelFor(jobs, functions_.size(), [&](size_t i, int worker) {
    functions_[i].instructions = decoders[worker].Decode(functions_[i].function, elf);
    if (amend) amend(functions_[i].instructions);
  });
  // A table may lead into another part of its function, so all must have been decoded.
  const ExceptionTables exceptions(elf);
  ParallelFor(jobs, functions_.size(), [&](size_t i, int) {
    SampledFunction& sampled = functions_[i];
    sampled.jump_tables = FindJumpTables(sampled, *this, symbols, elf);
    for (const AddressRange range : sampled.function.ranges) {
      std::ranges::copy(exceptions.CallSitesIn(range), std::back_inserter(sampled.call_sites));
    }
  });
}

IntervalMap<bool> SampledCode::Extent() const {
  IntervalMap<bool> extent;
  for (const auto& entry : by_address_.entries()) extent.Add(entry.range, true);
  return extent;
}

}  // namespace fdo
