// The passes of a merge: add the inputs, shape the sum, write it.

#ifndef FDO_MERGE_MERGE_PROFILES_H_
#define FDO_MERGE_MERGE_PROFILES_H_

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "merge/merge_options.h"
#include "merge/weighted_input.h"

namespace fdo {

inline constexpr std::string_view kDefaultMergeOutput = "fbdata.afdo";

void MergeProfiles(const std::vector<WeightedInput>& inputs, const MergeOptions& options,
                   Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_MERGE_MERGE_PROFILES_H_
