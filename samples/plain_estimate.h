// Execution counts from plain samples, which measure time and not how often code ran.

#ifndef FDO_SAMPLES_PLAIN_ESTIMATE_H_
#define FDO_SAMPLES_PLAIN_ESTIMATE_H_

#include "samples/execution_counts.h"

namespace fdo {

// All instructions of a basic block run equally often, so each gets the block's mean number of
// hits, scaled to keep the fraction. Entries are estimated from first blocks and direct callers.
ExecutionCounts EstimateExecutions(const SampleCounts& samples, const SampledCode& code);

}  // namespace fdo

#endif  // FDO_SAMPLES_PLAIN_ESTIMATE_H_
