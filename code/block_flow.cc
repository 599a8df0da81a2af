#include "code/block_flow.h"

namespace fdo {
namespace {

bool KnowsAllExits(const SampledFunction& function, const BasicBlock& block) {
  const Flow flow = function.instructions[block.end - 1].flow;
  return flow != Flow::kIndirectJump &&
         block.successors.size() == (flow == Flow::kConditionalJump ? 2 : 1);
}

}  // namespace

FlowNetwork NetworkOf(const SampledFunction& function, const FlowGraph& graph) {
  FlowNetwork network;
  network.nodes.resize(graph.blocks().size());
  for (const BlockId id : graph.by_rank()) {
    const BasicBlock& block = graph.blocks()[id];
    network.nodes[id] = {
        .is_source = id == graph.entry() || block.predecessors.empty() || block.is_landing_pad,
        .is_sink = !KnowsAllExits(function, block)};
    for (const BlockId next : block.successors) network.edges.push_back({id, next});
  }
  return network;
}

}  // namespace fdo
