// Counts keyed by pseudo probe. The copies of a probe add up, a function's head count is that of
// its first probe, and its total is the sum of its counts.

#ifndef FDO_CONTEXT_PROBE_COUNTS_H_
#define FDO_CONTEXT_PROBE_COUNTS_H_

#include "code/execution_counts.h"
#include "context/caller_walk.h"
#include "context/context_profile.h"
#include "model/source_profile.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {

// Without contexts. Inlined calls nest, as in a profile of lines.
void AddProbeCounts(const SampledCode& code, const PseudoProbes& probes,
                    const ExecutionCounts& counts, SourceProfile& profile);

// Blocks are counted from ranges, and calls from branches.
void AddProbeContexts(const SampledCode& code, const PseudoProbes& probes,
                      const SampleCounts& samples, const UnwoundContexts& contexts,
                      ContextProfile& profile);

}  // namespace fdo

#endif  // FDO_CONTEXT_PROBE_COUNTS_H_
