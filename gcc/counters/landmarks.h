// The places in machine code that tell where the run is in the statement graph.
//
// The optimizer moves most instructions freely, but calls, conditional jumps and the line table's
// statement markers keep their order. Costs are in units of about one missing marker.

#ifndef FDO_GCC_COUNTERS_LANDMARKS_H_
#define FDO_GCC_COUNTERS_LANDMARKS_H_

#include <deque>
#include <span>
#include <vector>

#include "code/flow_graph.h"
#include "gcc/counters/statement_graph.h"

namespace fdo {

struct Landmark {
  uint32_t instruction = 0;
  std::span<const NodeId> candidates;  // The nodes with its location. Sorted, and never empty.
  float cost_to_ignore = 0;
  // The same for a run that jumps to its block. A marker at a label may end the block before.
  float cost_to_ignore_after_jump = 0;
};

struct Landmarks {
  std::vector<std::vector<Landmark>> of_block;  // Of the machine code, in order.
  // For each node: how unlikely a run is to pass it and show no landmark.
  std::vector<float> cost_to_miss;
  std::vector<bool> is_shown;  // For each node: some landmark has it as a candidate.
  // Loops that left instructions but do not repeat them, as when one became memset. Each is the
  // edges of a round, from its test.
  std::vector<std::vector<uint32_t>> vanished_loops;
  std::deque<std::vector<NodeId>> candidate_lists;
};

Landmarks FindLandmarks(const SampledFunction& function, const FlowGraph& machine,
                        const Frames& frames, const StatementGraph& graph);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_LANDMARKS_H_
