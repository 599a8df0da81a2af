// The flags that shape a profile for clang. They keep llvm-profgen's names and defaults.

#ifndef FDO_TOOLS_LLVM_PROFILE_FLAGS_H_
#define FDO_TOOLS_LLVM_PROFILE_FLAGS_H_

#include "convert/to_llvm.h"
#include "tools/command_line.h"

namespace fdo {

LlvmProfileOptions LlvmProfileOptionsFromFlags(const CommandLine& command);

// llvm-profgen takes its flags in any combination, so those that shape nothing only draw warnings.
void WarnOfIdleFlags(const CommandLine& command, const LlvmProfileOptions& options,
                     bool has_contexts);

// Does nothing unless a flag asks for the density.
void ReportDensity(const SourceProfile& profile, const CommandLine& command,
                   Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_TOOLS_LLVM_PROFILE_FLAGS_H_
