// From the tree of contexts to a profile that can be written.

#ifndef FDO_CONTEXT_CONTEXT_LAYOUT_H_
#define FDO_CONTEXT_CONTEXT_LAYOUT_H_

#include "context/context_profile.h"
#include "model/source_profile.h"
#include "model/summary.h"

namespace fdo {

// Of the profile in which each function's contexts are added up.
ProfileSummary SummarizeContexts(const ContextProfile& profile);

// Adds each context whose total is below `hot` to that of its `callers` innermost callers. With
// `trim`, a sum that is still cold is dropped, unless a hot context takes it.
void MergeColdContexts(ContextProfile& profile, Count hot, size_t callers, bool trim);

// Drops the contexts whose total is below `hot`, or only such base profiles.
void TrimColdContexts(ContextProfile& profile, Count hot, bool only_bases);

// A top-level profile for each context. Takes the counts out of `profile`.
SourceProfile ListContexts(ContextProfile& profile);

// Each context inside its caller, as if it had been inlined; under a caller with no counts, it is
// added to its base profile. Takes the counts out of `profile`.
SourceProfile NestContexts(ContextProfile& profile);

}  // namespace fdo

#endif  // FDO_CONTEXT_CONTEXT_LAYOUT_H_
