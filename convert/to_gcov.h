// The passes from counted instructions to the profile that one GCC release can use.

#ifndef FDO_CONVERT_TO_GCOV_H_
#define FDO_CONVERT_TO_GCOV_H_

#include <optional>
#include <span>

#include "convert/sampled_binary.h"
#include "gcc/dialect.h"
#include "gcc/modules.h"

namespace fdo {

struct GcovOptions {
  GccRequest request;
  bool fit_inlining = true;  // Whether inlined functions also get profiles of their own.
  std::optional<double> least_function_share;  // In place of the dialect's.
  ModuleGroupOptions modules;
  int jobs = 1;
};

struct GccProfile {
  GccDialect dialect;
  SourceProfile profile;
};

// Reads the recordings and the debug info. For version 3, that takes in when each function first
// ran, and the unsampled functions that have a sampled one's name.
std::vector<SampledBinary> ReadSamplesForGcc(std::span<const Binary> binaries,
                                             const ReadOptions& read, const GccRequest& request,
                                             Diagnostics& diagnostics);

// Changes the counts in `sampled`. Fails if no function would be left.
GccProfile CreateGccProfile(std::span<SampledBinary> sampled, const GcovOptions& options,
                            Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_GCOV_H_
