// The blocks and edges of the sampled functions, with a count on each.
//
// Most conversions need only the counts of instructions, so a function's graph is built when it is
// asked for, and belongs to the caller.

#ifndef FDO_CODE_COUNTED_CODE_H_
#define FDO_CODE_COUNTED_CODE_H_

#include <vector>

#include "code/execution_counts.h"
#include "code/flow_graph.h"

namespace fdo {

struct CountedEdge {
  BlockId from = 0;
  BlockId to = 0;
  Count count = 0;

  friend bool operator==(const CountedEdge&, const CountedEdge&) = default;
};

struct CountedFunction {
  FlowGraph graph;
  std::vector<Count> blocks;       // Parallel to the graph's.
  std::vector<CountedEdge> edges;  // Each block's successors, in order of its rank.
};

// Its arguments must outlive it. Safe to share between threads.
class CountedCode {
 public:
  // `counts` is what CountExecutions or EstimateExecutions made of `samples` and `code`.
  CountedCode(const SampledCode& code, const SampleCounts& samples, const ExecutionCounts& counts)
      : code_(code), counts_(counts), has_branches_(samples.has_branches()) {}

  // As recorded, so what enters a block may differ a little from what leaves it. Plain samples say
  // nothing of edges, so for them this is Balanced. `function` must have instructions. Blocks also
  // start at `block_starts`.
  CountedFunction Measured(const SampledFunction& function,
                           std::span<const ElfAddress> block_starts = {}) const;

  // Through the flow solver. A block's count is the sum of its edges in, unless it is the entry or
  // a landing pad, and of its edges out, unless it can leave the function.
  CountedFunction Balanced(const SampledFunction& function) const;

  // Makes Balanced of Measured.
  void Balance(const SampledFunction& function, CountedFunction& counted) const;

 private:
  void Solve(const SampledFunction& function, CountedFunction& counted) const;

  const SampledCode& code_;
  const ExecutionCounts& counts_;
  bool has_branches_;
};

}  // namespace fdo

#endif  // FDO_CODE_COUNTED_CODE_H_
