// The passes from recordings to the profile that one GCC release can use.

#ifndef FDO_CONVERT_TO_GCOV_H_
#define FDO_CONVERT_TO_GCOV_H_

#include <optional>
#include <span>

#include "convert/sampled_binary.h"
#include "formats/profile_format.h"
#include "gcc/dialect.h"
#include "gcc/modules.h"

namespace fdo {

struct GcovOptions {
  GccRequest request;
  bool fit_inlining = true;  // Whether inlined functions also get profiles of their own.
  std::optional<double> least_function_share;  // In place of the dialect's.
  ModuleGroupOptions modules;
};

struct GccProfile {
  GccDialect dialect;
  SourceEncoding encoding;
  SourceProfile profile;
  std::vector<SampledBinary> sampled;  // What it was made from.
};

// The whole conversion. Fails if no function would be left.
GccProfile ConvertToGcov(std::span<const Binary> binaries, const ReadOptions& read,
                         const GcovOptions& options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_GCOV_H_
