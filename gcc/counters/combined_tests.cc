#include "gcc/counters/combined_tests.h"

#include <algorithm>
#include <optional>

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;

constexpr size_t kMostCombinedTests = 6;

// For each block of machine code, the landmark of the conditional jump that ends it, or null.
std::vector<Landmark*> FindJumps(const SampledFunction& function, const FlowGraph& machine,
                                 const StatementGraph& graph, Landmarks& landmarks) {
  std::vector<Landmark*> jumps(machine.blocks().size());
  for (BlockId block = 0; block < jumps.size(); ++block) {
    if (landmarks.of_block[block].empty()) continue;
    Landmark& last = landmarks.of_block[block].back();
    if (function.instructions[last.instruction].flow == Flow::kConditionalJump &&
        graph.nodes[last.candidates[0]].Is(Kind::kBranch)) {
      jumps[block] = &last;
    }
  }
  return jumps;
}

// The branch that alone leads straight to `branch`, if no jump has its location. Else `branch`.
NodeId HiddenTestBefore(const StatementGraph& graph, NodeId branch,
                        const std::vector<bool>& is_shown) {
  const StatementGraph::Node& node = graph.nodes[branch];
  const NodeId start = graph.StartOf(node.frame, node.block);
  const std::vector<uint32_t>& ways_in = graph.nodes[start].in;
  if (ways_in.size() != 1 || graph.edges[node.in[0]].from != start) return branch;
  const NodeId before = graph.edges[ways_in[0]].from;
  return graph.nodes[before].Is(Kind::kBranch) && !is_shown[before] ? before : branch;
}

}  // namespace

void SeparateCombinedTests(const SampledFunction& function, const FlowGraph& machine,
                           const StatementGraph& graph, Landmarks& landmarks) {
  const std::vector<Landmark*> jumps = FindJumps(function, machine, graph, landmarks);
  const auto is_statement = [&](const Landmark& one) {
    const StatementGraph::Node& node = graph.nodes[one.candidates[0]];
    return node.Is(Kind::kMarker) || node.Is(Kind::kCall);
  };
  // The next block, if it has no statement and ends in a jump with the same location.
  const auto repeat_of = [&](BlockId block) -> std::optional<BlockId> {
    for (const BlockId next : machine.blocks()[block].successors) {
      if (next != block && jumps[next] != nullptr &&
          jumps[next]->candidates.data() == jumps[block]->candidates.data() &&
          std::ranges::none_of(landmarks.of_block[next], is_statement)) {
        return next;
      }
    }
    return std::nullopt;
  };

  std::vector<std::pair<Landmark*, std::span<const NodeId>>> changes;
  for (BlockId block = 0; block < jumps.size(); ++block) {
    std::optional<BlockId> next = jumps[block] == nullptr ? std::nullopt : repeat_of(block);
    if (!next) continue;
    std::vector<NodeId>& nodes = landmarks.candidate_lists.emplace_back(
        jumps[block]->candidates.begin(), jumps[block]->candidates.end());
    for (size_t i = 0; next && i < kMostCombinedTests; ++i, next = repeat_of(*next)) {
      for (NodeId& id : nodes) id = HiddenTestBefore(graph, id, landmarks.is_shown);
    }
    std::ranges::sort(nodes);
    changes.emplace_back(jumps[block], nodes);
  }
  for (const auto& [jump, nodes] : changes) {
    jump->candidates = nodes;
    for (const NodeId id : nodes) landmarks.is_shown[id] = true;
  }
}

}  // namespace fdo
