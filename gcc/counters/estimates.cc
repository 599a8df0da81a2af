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

// Each indirect call's block, and its place among the calls there.
std::vector<std::pair<size_t, size_t>> PlacesOfIndirectCalls(
    const std::vector<GimpleBlock>& blocks) {
  std::vector<std::pair<size_t, size_t>> places;
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (size_t calls = 0; const GimpleStatement& statement : blocks[i].statements) {
      if (statement.is_indirect_call()) places.emplace_back(i, calls);
      if (statement.kind == GimpleStatement::Kind::kCall) ++calls;
    }
  }
  return places;
}

std::vector<IndirectCallCounts> CountIndirectCalls(const FunctionEstimate& estimate,
                                                   const NotesFunction& function,
                                                   const std::vector<GimpleBlock>& blocks,
                                                   const std::vector<Count>& arcs, double scale) {
  std::vector<Count> block_counts(blocks.size());
  for (size_t i = 0; i < arcs.size(); ++i) block_counts[function.arcs[i].to] += arcs[i];
  std::vector<IndirectCallCounts> calls;
  for (const auto& [block, place] : PlacesOfIndirectCalls(blocks)) {
    calls.push_back({block_counts[block]});
  }
  std::vector<double> sums(calls.size());
  for (const auto& [key, count] : estimate.targets) sums[key.first] += count;
  for (const auto& [key, count] : estimate.targets) {
    IndirectCallCounts& call = calls[key.first];
    const double most = static_cast<double>(call.calls) / sums[key.first];
    if (const auto whole = static_cast<Count>(count * std::min(scale, most))) {
      call.targets[key.second] = whole;
    }
  }
  return calls;
}

}  // namespace

FunctionEstimate ForCopy(const FunctionEstimate& estimate, const std::vector<GimpleBlock>& from,
                         const std::vector<GimpleBlock>& to) {
  if (estimate.targets.empty()) return estimate;
  const auto old_places = PlacesOfIndirectCalls(from);
  const auto places = PlacesOfIndirectCalls(to);
  FunctionEstimate copy{estimate.arcs};
  for (const auto& [key, count] : estimate.targets) {
    const auto same = std::ranges::equal_range(places, old_places[key.first]);
    if (!same.empty()) copy.targets[{same.begin() - places.begin(), key.second}] = count;
  }
  return copy;
}

void FunctionEstimate::Add(const FunctionEstimate& other) {
  arcs.resize(other.arcs.size());
  for (size_t i = 0; i < arcs.size(); ++i) arcs[i] += other.arcs[i];
  for (const auto& [key, count] : other.targets) targets[key] += count;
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
