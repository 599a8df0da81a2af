// A function's blocks as the flow solver takes them.

#ifndef FDO_CODE_BLOCK_FLOW_H_
#define FDO_CODE_BLOCK_FLOW_H_

#include "code/flow_graph.h"
#include "code/flow_solver.h"

namespace fdo {

// With no measurements yet. Nodes are parallel to the blocks; edges are in order of their source's
// rank, then of its successors.
FlowNetwork NetworkOf(const SampledFunction& function, const FlowGraph& graph);

}  // namespace fdo

#endif  // FDO_CODE_BLOCK_FLOW_H_
