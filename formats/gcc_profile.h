// The passes from counted source lines to the profile that one GCC release can use.

#ifndef FDO_FORMATS_GCC_PROFILE_H_
#define FDO_FORMATS_GCC_PROFILE_H_

#include <optional>
#include <span>

#include "formats/gcc_dialect.h"
#include "model/source_profile.h"
#include "symbolize/sampled_code.h"

namespace fdo {

struct GccProfileOptions {
  // Whether to run the passes of formats/gcc_inlining.h that add counts which were not recorded.
  bool fit_inlining = true;
  std::optional<double> least_function_share;  // In place of the dialect's.
  int jobs = 1;
};

// `profile` must have been counted from `code` with GccCountingPolicy.
void FitToGcc(const GccDialect& dialect, std::span<const SampledCode* const> code,
              const GccProfileOptions& options, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_GCC_PROFILE_H_
