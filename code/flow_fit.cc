#include "code/flow_fit.h"

#include <algorithm>

namespace fdo {
namespace {

constexpr int kSweeps = 100;
constexpr int kSweepsToStartEdges = 10;
// The balance of a block's flow weighs as much as the hits of this many instructions.
constexpr double kFlowWeight = 60;
// A rate's variance is the rate itself, as for any count of random events, plus this floor.
constexpr double kLeastVariance = 0.2;
// A block with more hits than this many times its fitted count has a slow instruction, such as a
// load that misses the cache, and is believed less.
constexpr double kSlowBlock = 1.5;

struct Node {
  double count = 0;
  double in = 0;
  double out = 0;
  // Zero where control also comes from, or goes to, places that the graph does not show.
  double in_weight = 0;
  double out_weight = 0;

  double variance() const { return count + kLeastVariance; }
};

struct Edge {
  BlockId from;
  BlockId to;
  double count = 0;
};

bool KnowsAllExits(const SampledFunction& function, const BasicBlock& block) {
  const Flow flow = function.instructions[block.end - 1].flow;
  return flow != Flow::kIndirectJump &&
         block.successors.size() == (flow == Flow::kConditionalJump ? 2 : 1);
}

void Balance(Edge& edge, Node& from, Node& to) {
  const double push = from.out_weight / from.variance();
  const double pull = to.in_weight / to.variance();
  if (push + pull == 0) return;
  const double wanted =
      (push * (from.count - from.out) + pull * (to.count - to.in)) / (push + pull);
  const double change = std::max(wanted, -edge.count);
  edge.count += change;
  from.out += change;
  to.in += change;
}

}  // namespace

std::vector<double> FitToFlow(const SampledFunction& function, const FlowGraph& graph,
                              const std::vector<double>& rates) {
  const std::vector<BasicBlock>& blocks = graph.blocks();
  std::vector<Node> nodes(blocks.size());
  std::vector<Edge> edges;
  for (const BlockId id : graph.by_rank()) {
    const bool knows_entries = id != graph.entry() && !blocks[id].predecessors.empty();
    nodes[id] = {.count = rates[id],
                 .in_weight = knows_entries ? kFlowWeight : 0,
                 .out_weight = KnowsAllExits(function, blocks[id]) ? kFlowWeight : 0};
    for (const BlockId next : blocks[id].successors) edges.push_back({id, next});
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (Edge& edge : edges) Balance(edge, nodes[edge.from], nodes[edge.to]);
    if (sweep < kSweepsToStartEdges) continue;
    for (BlockId id = 0; id < nodes.size(); ++id) {
      Node& node = nodes[id];
      const double trust =
          std::min(1.0, kSlowBlock * node.variance() / (rates[id] + kLeastVariance));
      const double weight = trust * (blocks[id].end - blocks[id].first);
      node.count = (weight * rates[id] + node.in_weight * node.in + node.out_weight * node.out) /
                   (weight + node.in_weight + node.out_weight);
    }
  }
  std::vector<double> counts;
  counts.reserve(nodes.size());
  for (const Node& node : nodes) counts.push_back(node.count);
  return counts;
}

}  // namespace fdo
