// Counts keyed by source line, for each calling context.

#ifndef FDO_CONTEXT_LINE_CONTEXTS_H_
#define FDO_CONTEXT_LINE_CONTEXTS_H_

#include "context/caller_walk.h"
#include "context/context_profile.h"
#include "model/counting_policy.h"

namespace fdo {

// Cuts the ranges where the inline stack changes. In the result, each context is the id of the node
// that the code belongs to, or the root for a call from outside.
SampleCounts AssignToNodes(const SampledCode& code, const SampleCounts& samples,
                           const UnwoundContexts& contexts, const CountingPolicy& policy,
                           ContextProfile& profile);

// A location takes the largest count among its instructions, and a total is the sum over them.
void AddLineContexts(const SampledCode& code, const SampleCounts& assigned,
                     const CountingPolicy& policy, ContextProfile& profile);

// Gives a count to the calls that no branch showed, such as inlined ones, from the callee's first
// line. Call it once, after all binaries have been added.
void InferCallCounts(ContextProfile& profile);

}  // namespace fdo

#endif  // FDO_CONTEXT_LINE_CONTEXTS_H_
