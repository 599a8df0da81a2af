// The passes from recordings to a profile for clang. Call chains in the samples give it calling
// contexts, and pseudo probes in the binary take the place of lines. The two are independent.

#ifndef FDO_CONVERT_TO_LLVM_H_
#define FDO_CONVERT_TO_LLVM_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "context/context_options.h"
#include "context/context_samples.h"
#include "context/unsymbolized.h"
#include "convert/sampled_binary.h"

namespace fdo {

struct LlvmProfileOptions {
  ReadOptions read;
  std::vector<std::string> unsymbolized_paths;  // Read instead of the recordings.
  AddressBase address_base = AddressBase::kCode;
  bool use_call_chains = true;
  bool use_probes = true;
  std::optional<bool> flow_sensitive;  // Unset: as the binary says.
  bool list_symbols = false;
  bool list_unsampled_functions = false;  // With counts of 0, in a profile without contexts.
  bool totals_are_sums = false;
  bool trim_cold = false;
  ThresholdOptions thresholds;
  ContextOptions contexts;
};

// The conversion's first half.
ContextSamples ReadContextSamples(std::span<const Binary> binaries,
                                  const LlvmProfileOptions& options, Diagnostics& diagnostics);

// As SymbolizeSamples, but from the symbol table alone.
std::vector<SampledBinary> DisassembleSamples(std::span<const Binary> binaries,
                                              ContextSamples samples, const ReadOptions& options,
                                              Diagnostics& diagnostics);

// Its second half. Fails if the profile would be empty.
SourceProfile CreateLlvmProfile(std::span<const Binary> binaries, ContextSamples samples,
                                const LlvmProfileOptions& options, Diagnostics& diagnostics);

// For one binary.
std::string CreateUnsymbolizedProfile(std::span<const Binary> binaries, ContextSamples samples,
                                      const LlvmProfileOptions& options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_LLVM_H_
