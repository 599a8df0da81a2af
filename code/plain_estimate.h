// Execution counts from plain samples, which measure time and not how often code ran.

#ifndef FDO_CODE_PLAIN_ESTIMATE_H_
#define FDO_CODE_PLAIN_ESTIMATE_H_

#include "code/execution_counts.h"

namespace fdo {

// All instructions of a basic block run equally often, so each gets the block's mean number of
// hits, fitted to the flow between blocks and scaled to keep the fraction. Direct calls count as
// branches.
ExecutionCounts EstimateExecutions(const SampleCounts& samples, const SampledCode& code);

}  // namespace fdo

#endif  // FDO_CODE_PLAIN_ESTIMATE_H_
