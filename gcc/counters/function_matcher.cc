#include "gcc/counters/function_matcher.h"

#include <algorithm>

#include "gcc/counters/path_matcher.h"
#include "gcc/counters/value_matcher.h"

namespace fdo {
namespace {

// The call may have become a direct one, by constant propagation or by an earlier profile.
void AddTargets(const MachineFunction& machine, const Frame& frame,
                const StatementGraph::Node& node, const Instruction& call, double count,
                Contributions& sums) {
  const auto add = [&](ElfAddress target, double share) {
    if (const std::optional<uint32_t> id = machine.id_at(target)) {
      AddTarget(frame, node.block, *node.statement, *id, count * share, sums);
    }
  };
  if (call.flow == Flow::kCall || call.flow == Flow::kJump) return add(call.target, 1);
  const auto taken =
      std::ranges::equal_range(machine.branches, call.address, {}, &BranchCount::from);
  double all = 0;
  for (const BranchCount& branch : taken) all += static_cast<double>(branch.count);
  for (const BranchCount& branch : taken) {
    if (branch.count > 0) add(branch.to, static_cast<double>(branch.count) / all);
  }
}

// With no rounds, GCC would take a loop that became memset for cold, and keep it a loop. One that
// was unrolled in full has shown its rounds.
void GuessRounds(const StatementGraph& graph, const Landmarks& landmarks,
                 std::vector<double>& counts) {
  for (const std::vector<uint32_t>& round : landmarks.vanished_loops) {
    const StatementGraph::Edge& again = graph.edges[round[0]];
    double exits = -counts[round[0]];
    for (const uint32_t edge : graph.nodes[again.from].out) exits += counts[edge];
    if (counts[round[0]] > exits || again.probability == 1) continue;
    const double more = exits * again.probability / (1 - again.probability) - counts[round[0]];
    for (const uint32_t edge : round) counts[edge] += more;
  }
}

}  // namespace

Contributions MatchFunction(const MachineFunction& machine, const Frames& frames) {
  const SampledFunction& function = machine.function;
  const StatementGraph graph(frames);
  const Landmarks landmarks = FindLandmarks(function, machine.counted.graph, frames, graph);
  MatchedFlow flow = MatchPaths(function, machine.counted, graph, landmarks);
  GuessRounds(graph, landmarks, flow.edges);

  Contributions sums;
  for (size_t i = 0; i < graph.edges.size(); ++i) {
    if (flow.edges[i] == 0) continue;
    const StatementGraph::Edge& edge = graph.edges[i];
    const StatementGraph::Node& from = graph.nodes[edge.from];
    if (edge.successor != nullptr) {
      AddEdge(frames[from.frame], from.block, *edge.successor, flow.edges[i], sums);
    } else if (edge.inlined != nullptr && edge.inlined->is_indirect_call()) {
      const uint32_t callee = frames[graph.nodes[edge.to].frame].notes->id;
      AddTarget(frames[from.frame], from.block, *edge.inlined, callee, flow.edges[i], sums);
    }
  }
  for (const auto& [call, count] : flow.calls) {
    const StatementGraph::Node& node = graph.nodes[call.first];
    if (!node.statement->is_indirect_call()) continue;
    AddTargets(machine, frames[node.frame], node, function.instructions[call.second], count, sums);
  }
  const ValueMatcher values(function, frames, machine.values);
  values.AddSizes(graph, flow, sums);
  values.AddDivisors(graph, flow, sums);
  return sums;
}

}  // namespace fdo
