// How often each statement of the source ran, which is not always how often its instructions did.
//
// The optimizer copies a statement onto several paths, and each copy then has a part of its count.
// It also moves instructions to places that run more often. A profile that took the hottest
// instruction would give the compiler counts that no flow through the source could have.

#ifndef FDO_GCC_STATEMENT_COUNTS_H_
#define FDO_GCC_STATEMENT_COUNTS_H_

#include <cstdint>
#include <vector>

#include "code/execution_counts.h"
#include "code/flow_graph.h"
#include "code/sampled_code.h"

namespace fdo {

// A line that both starts a loop and tests for its end, as most `for` statements do.
struct LoopLine {
  const Declaration* function;
  uint32_t offset;
  Count count;
  Count starts;
};

// Gives each instruction the count of its statement: the sum of the copies that exclude each other,
// but no more than the statement's markers ran. A statement is a line and a discriminator. Also
// counts the entries of inlined calls. Returns the loop lines that it saw.
std::vector<LoopLine> CountStatements(const SampledFunction& function, const FlowGraph& graph,
                                      FunctionCounts& counts);

}  // namespace fdo

#endif  // FDO_GCC_STATEMENT_COUNTS_H_
