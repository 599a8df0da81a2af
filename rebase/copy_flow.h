// The flow of control through one copy of a source function, which carries the counts of its old
// code over to its new code.

#ifndef FDO_REBASE_COPY_FLOW_H_
#define FDO_REBASE_COPY_FLOW_H_

#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "code/flow_graph.h"
#include "code/flow_solver.h"
#include "rebase/outliner.h"

namespace fdo {

class CopyFlow {
 public:
  using KnownCounts = std::function<std::optional<Count>(Location)>;

  // `graph` is that of the whole function of the binary.
  CopyFlow(const CodeCopy& copy, const FlowGraph& graph);

  // Estimates each of the sorted `wanted` locations that this copy has and `counts` lacks.
  void Estimate(const KnownCounts& known, Count entries, std::span<const Location> wanted,
                std::map<Location, Count>& counts) const;

  // Pairs of lines of which the second can run only straight after the first, and so no more often.
  std::vector<std::pair<uint32_t, uint32_t>> GuardedLines() const;

 private:
  struct Block {
    std::vector<Location> own;           // Of the function's own instructions.
    std::vector<Location> calls_begun;   // Of the inlined calls whose first block this is.
    std::vector<uint32_t> predecessors;  // Those that come before it.
    uint32_t successor_count = 0;
    bool has_one_entry = false;
  };

  struct Evidence {
    Measurement measured;
    double limit = HUGE_VAL;
  };

  Evidence Measure(const Block& block, const KnownCounts& known) const;
  std::vector<double> CountBlocks(const KnownCounts& known, Count entries) const;

  std::vector<Block> blocks_;  // In reverse postorder, and parallel to the network's nodes.
  FlowNetwork network_;
  std::map<Location, uint32_t> blocks_of_locations_;
};

}  // namespace fdo

#endif  // FDO_REBASE_COPY_FLOW_H_
