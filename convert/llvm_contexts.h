// The passes from samples with call chains to a profile for clang that has calling contexts.

#ifndef FDO_CONVERT_LLVM_CONTEXTS_H_
#define FDO_CONVERT_LLVM_CONTEXTS_H_

#include <span>

#include "context/context_profile.h"
#include "convert/to_llvm.h"

namespace fdo {

// The counts with the ids of `profile`'s nodes for contexts.
SampleCounts AssignLines(const SampledBinary& one, const ContextSamples& samples,
                         const CountingPolicy& policy, const ContextOptions& options,
                         ContextProfile& profile);

SourceProfile CreateContextProfile(std::span<const SampledBinary> sampled,
                                   const ContextSamples& samples, bool by_probe,
                                   const CountingPolicy& policy, const LlvmProfileOptions& options,
                                   Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_LLVM_CONTEXTS_H_
