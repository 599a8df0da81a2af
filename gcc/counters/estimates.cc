#include "gcc/counters/estimates.h"

#include <algorithm>
#include <cmath>

#include "code/flow_solver.h"

namespace fdo {
namespace {

// A fake arc is the only way out of a call that never returns. Elsewhere it is a last resort.
constexpr double kWeightOfFakeArc = 100;

std::vector<Count> Balance(const NotesFunction& function, const std::vector<double>& arcs) {
  FlowNetwork network;
  network.nodes.resize(function.blocks);
  network.nodes[kEntryBlock].is_source = true;
  network.nodes[kExitBlock].is_sink = true;
  FlowCounts<double> start{std::vector<double>(function.blocks), {}};
  std::vector<bool> goes_on(function.blocks);
  for (const NotesArc& arc : function.arcs) goes_on[arc.from] = goes_on[arc.from] || !arc.is_fake;
  for (size_t i = 0; i < arcs.size(); ++i) {
    const NotesArc& arc = function.arcs[i];
    const double weight = !arc.is_fake ? 1 : goes_on[arc.from] ? kWeightOfFakeArc : 0;
    network.edges.push_back({arc.from, arc.to, {arcs[i], weight}});
    start.edges.push_back(std::round(arcs[i]));
    start.nodes[arc.to] += start.edges[i];
    if (arc.from == kEntryBlock) start.nodes[kEntryBlock] += start.edges[i];
  }
  return BalanceFlow(network, start).edges;
}

// For each block, the arc by which a search from `root` came to it, along the arcs or against them.
// It takes arcs that have a count wherever it can, and fake ones only if it must.
std::vector<const NotesArc*> SearchFrom(uint32_t root, const NotesFunction& function,
                                        const std::vector<Count>& counts) {
  const bool forwards = root == kEntryBlock;
  std::vector<std::vector<uint32_t>> arcs_at(function.blocks);
  for (uint32_t i = 0; i < counts.size(); ++i) {
    arcs_at[forwards ? function.arcs[i].from : function.arcs[i].to].push_back(i);
  }
  std::vector<const NotesArc*> came_by(function.blocks);
  std::multimap<uint64_t, uint32_t> queue;
  const auto leave = [&](uint32_t block, uint64_t cost) {
    for (const uint32_t i : arcs_at[block]) {
      queue.emplace(cost + (counts[i] > 0 ? 0 : function.arcs[i].is_fake ? function.blocks : 1), i);
    }
  };
  for (leave(root, 0); !queue.empty(); queue.erase(queue.begin())) {
    const NotesArc& arc = function.arcs[queue.begin()->second];
    const uint32_t block = forwards ? arc.to : arc.from;
    if (came_by[block] != nullptr) continue;
    came_by[block] = &arc;
    leave(block, queue.begin()->first);
  }
  return came_by;
}

// Samples seldom catch the way into a long loop, and GCC drops all the counts of a function that
// was never entered. So each such loop gets one run from the entry to the exit.
void EnterLoops(const NotesFunction& function, Count run, std::vector<Count>& counts) {
  const std::vector<const NotesArc*> from_entry = SearchFrom(kEntryBlock, function, counts);
  const std::vector<const NotesArc*> to_exit = SearchFrom(kExitBlock, function, counts);
  const std::vector<Count> before = counts;
  const auto index = [&](const NotesArc* arc) { return arc - function.arcs.data(); };
  std::vector<bool> has_count(function.blocks);
  for (const NotesArc& arc : function.arcs) {
    if (before[index(&arc)] > 0) has_count[arc.to] = true;
  }
  for (uint32_t block = kExitBlock + 1; block < function.blocks; ++block) {
    if (!has_count[block] || from_entry[block] == nullptr || to_exit[block] == nullptr) continue;
    if (before[index(from_entry[block])] > 0) continue;
    for (const NotesArc* arc = from_entry[block]; arc != nullptr; arc = from_entry[arc->from]) {
      counts[index(arc)] += run;
    }
    for (const NotesArc* arc = to_exit[block]; arc != nullptr; arc = to_exit[arc->to]) {
      counts[index(arc)] += run;
    }
  }
}

std::vector<IndirectCallCounts> CountIndirectCalls(const FunctionEstimate& estimate,
                                                   const NotesFunction& function,
                                                   const std::vector<GimpleBlock>& blocks,
                                                   const std::vector<Count>& arcs, double scale) {
  std::vector<Count> block_counts(blocks.size());
  for (size_t i = 0; i < arcs.size(); ++i) block_counts[function.arcs[i].to] += arcs[i];
  std::vector<IndirectCallCounts> calls;
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    for (uint32_t place = 0; const GimpleStatement& statement : blocks[block].statements) {
      if (statement.kind != GimpleStatement::Kind::kCall) continue;
      const auto targets = estimate.targets.find({block, place++});
      if (!statement.is_indirect_call()) continue;
      calls.push_back({block_counts[block]});
      if (targets == estimate.targets.end()) continue;
      double sum = 0;
      for (const auto& [id, count] : targets->second) sum += count;
      const double factor = std::min(scale, static_cast<double>(block_counts[block]) / sum);
      for (const auto& [id, count] : targets->second) {
        if (const auto whole = static_cast<Count>(count * factor)) calls.back().targets[id] = whole;
      }
    }
  }
  return calls;
}

}  // namespace

void FunctionEstimate::Add(const FunctionEstimate& other) {
  arcs.resize(other.arcs.size());
  for (size_t i = 0; i < arcs.size(); ++i) arcs[i] += other.arcs[i];
  for (const auto& [call, counts] : other.targets) {
    for (const auto& [id, count] : counts) targets[call][id] += count;
  }
}

FunctionCounters ToCounters(const FunctionEstimate& estimate, const NotesFunction& function,
                            const std::vector<GimpleBlock>& blocks, double scale) {
  std::vector<double> arcs = estimate.arcs;
  for (double& count : arcs) count *= scale;
  FunctionCounters counters{Balance(function, arcs)};
  EnterLoops(function, static_cast<Count>(std::max(scale / 2, 1.0)), counters.arcs);
  if (!estimate.targets.empty()) {
    counters.indirect_calls = CountIndirectCalls(estimate, function, blocks, counters.arcs, scale);
    for (const GimpleBlock& block : blocks) counters.statements += block.statements.size();
  }
  return counters;
}

}  // namespace fdo
