#include "gcc/counters/statement_graph.h"

#include <map>

namespace fdo {
namespace {

using InlinedFrames = std::multimap<std::pair<FrameId, const GimpleStatement*>, FrameId>;

void Connect(StatementGraph& graph, const StatementGraph::Edge& edge) {
  graph.nodes[edge.from].out.push_back(graph.edges.size());
  graph.nodes[edge.to].in.push_back(graph.edges.size());
  graph.edges.push_back(edge);
}

NodeId Append(StatementGraph& graph, NodeId last, const GimpleStatement* statement) {
  const NodeId id = graph.nodes.size();
  graph.nodes.push_back({graph.nodes[last].frame, graph.nodes[last].block, statement});
  Connect(graph, {last, id});
  return id;
}

void AddBlock(StatementGraph& graph, FrameId frame, std::string_view name, const GimpleBlock& block,
              NodeId last, const InlinedFrames& inlined) {
  for (const GimpleStatement& statement : block.statements) {
    if (statement.kind == GimpleStatement::Kind::kOther) continue;
    const NodeId before = last;
    last = Append(graph, last, &statement);
    if (statement.kind == GimpleStatement::Kind::kCall && statement.callee == name) {
      graph.tail_calls.emplace_back(graph.edges.size(), last);
      Connect(graph, {before, graph.StartOf(frame, kEntryBlock), 0});
    }
    const auto [first, end] = inlined.equal_range({frame, &statement});
    if (first == end) continue;
    // Another copy of the block may still make the call, so that way stays open.
    graph.nodes[last].is_inlined_call = true;
    last = Append(graph, last, nullptr);
    for (auto it = first; it != end; ++it) {
      Connect(graph, {before, graph.StartOf(it->second, kEntryBlock), 1, nullptr, &statement});
      Connect(graph, {graph.StartOf(it->second, kExitBlock), last});
    }
  }
  for (const GimpleEdge& edge : block.successors) {
    if (!block.IsOrdinaryExit(edge)) continue;
    Connect(graph, {last, graph.StartOf(frame, edge.to), edge.probability, &edge});
  }
}

}  // namespace

StatementGraph::StatementGraph(const Frames& frames) {
  InlinedFrames inlined;
  for (FrameId id = 0; id < frames.frames.size(); ++id) {
    const Frame& frame = frames.frames[id];
    first_node.push_back(nodes.size());
    for (uint32_t block = 0; block < frame.blocks->size(); ++block) nodes.push_back({id, block});
    for (const GimpleStatement* call : frame.calls) inlined.insert({{frame.parent, call}, id});
  }
  for (FrameId id = 0; id < frames.frames.size(); ++id) {
    const std::vector<GimpleBlock>& blocks = *frames.frames[id].blocks;
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      AddBlock(*this, id, frames[id].notes->name, blocks[block], StartOf(id, block), inlined);
    }
  }
}

}  // namespace fdo
