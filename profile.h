// The aggregator: sweeps the counts of instructions against source spans into a SourceProfile.

#ifndef FDO_PROFILE_H_
#define FDO_PROFILE_H_

#include "code/execution_counts.h"
#include "code/sampled_code.h"
#include "model/counting_policy.h"
#include "model/source_profile.h"
#include "symbolize/symbol_map.h"

namespace fdo {

// Adds one binary's counts to `profile`. Within a function, a location takes the largest count
// among its instructions. Functions of one name, such as clones and statics, add up.
void AddToProfile(const SampledCode& code, const SymbolMap& symbols, const ExecutionCounts& counts,
                  const CountingPolicy& policy, int jobs, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_PROFILE_H_
