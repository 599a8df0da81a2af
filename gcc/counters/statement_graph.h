// The graphs of all frames of one function, joined at their calls, with a node for each statement
// that machine code can show.

#ifndef FDO_GCC_COUNTERS_STATEMENT_GRAPH_H_
#define FDO_GCC_COUNTERS_STATEMENT_GRAPH_H_

#include <vector>

#include "gcc/counters/frames.h"

namespace fdo {

using NodeId = uint32_t;
inline constexpr NodeId kNoNode = ~NodeId{0};

struct StatementGraph {
  struct Node {
    FrameId frame = 0;
    uint32_t block = 0;
    // A marker, call or branch. Null for the node that starts a block or follows an inlined call.
    const GimpleStatement* statement = nullptr;
    bool is_inlined_call = false;
    std::vector<uint32_t> out = {};  // Edges.
    std::vector<uint32_t> in = {};

    bool Is(GimpleStatement::Kind kind) const { return statement && statement->kind == kind; }
  };
  struct Edge {
    NodeId from = 0;
    NodeId to = 0;
    float probability = 1;                     // GCC's guess.
    const GimpleEdge* successor = nullptr;     // If it leaves the block of `from` for another.
    const GimpleStatement* inlined = nullptr;  // The call, if it enters a frame.
  };

  explicit StatementGraph(const Frames& frames);

  NodeId StartOf(FrameId frame, uint32_t block) const { return first_node[frame] + block; }

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  // A function's call of itself may have become a jump to its start. Each is that edge and the
  // call.
  std::vector<std::pair<uint32_t, NodeId>> tail_calls;
  std::vector<NodeId> first_node;  // For each frame. The starts of its blocks come first, in order.
};

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_STATEMENT_GRAPH_H_
