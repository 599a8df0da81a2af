// The functions that samples touched, with their source spans and instructions.

#ifndef FDO_CODE_SAMPLED_CODE_H_
#define FDO_CODE_SAMPLED_CODE_H_

#include <functional>
#include <optional>
#include <vector>

#include "base/interval_map.h"
#include "code/instruction.h"
#include "code/jump_tables.h"
#include "code/landing_pads.h"
#include "symbolize/source_map.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct SampledFunction {
  Function function;
  SourceMap source;  // No scopes if debug info was not consulted.

  // SampledCode fills these, so no flow graph can lack the edges that instructions do not show.
  std::vector<Instruction> instructions;  // Sorted.
  std::vector<JumpTable> jump_tables;     // By address.
  std::vector<CallSite> call_sites;

  // The index of the instruction that starts at `address`.
  std::optional<size_t> InstructionAt(ElfAddress address) const;
};

class SampledCode {
 public:
  SampledCode() = default;

  // Corrects a function's instructions by what the caller knows. It runs on several threads.
  using Amend = std::function<void(std::vector<Instruction>&)>;

  // Disassembles `functions`, and reads their jump tables and exception tables.
  SampledCode(std::vector<SampledFunction> functions, const ElfFile& elf, const SymbolMap& symbols,
              int jobs, const Amend& amend = nullptr);

  // In order of entry address.
  const std::vector<SampledFunction>& functions() const { return functions_; }

  const SampledFunction* Find(ElfAddress address) const {
    const auto* entry = by_address_.Find(address);
    return entry == nullptr ? nullptr : &functions_[entry->value];
  }

  size_t IndexOf(const SampledFunction& function) const { return &function - functions_.data(); }

  // The addresses of all the functions.
  IntervalMap<bool> Extent() const;

  // A kernel rewrites its calls and jumps as it runs, so the file does not show which were taken.
  bool patches_itself() const { return patches_itself_; }

 private:
  std::vector<SampledFunction> functions_;
  IntervalMap<size_t> by_address_;
  bool patches_itself_ = false;
};

}  // namespace fdo

#endif  // FDO_CODE_SAMPLED_CODE_H_
