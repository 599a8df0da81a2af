#include "gcc/counters/estimates.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "code/flow_solver.h"
#include "model/values.h"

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

double ShareOfPowers(const ValueEstimate& values) {
  double powers = 0;
  for (const auto& [value, count] : values) powers += std::has_single_bit(value) ? count : 0;
  return powers == 0 ? 0 : powers / SumOfValues(values);
}

// The calls that were not seen may have gone anywhere.
CommonValues CountTargets(const ValueEstimate& targets, Count runs, double scale) {
  CommonValues common{runs};
  const double sum = SumOfValues(targets);
  if (sum == 0) return common;
  const double factor = std::min(scale, static_cast<double>(runs) / sum);
  for (const auto& [id, count] : targets) {
    if (const auto whole = static_cast<Count>(count * factor)) common.counts[id] = whole;
  }
  return common;
}

void CountOperand(const ValueEstimate& values, const ValueSite& site, Count runs,
                  FunctionCounters& counters) {
  const auto part = [&](double share) {
    return static_cast<Count>(share * static_cast<double>(runs));
  };
  CommonValues& common = counters.operands.emplace_back(CommonValues{runs});
  const double sum = SumOfValues(values);
  for (const auto& [value, count] : values) {
    if (value < kOtherPowerOfTwo && count > 0) common.counts[value] = part(count / sum);
  }
  if (site.kind != ValueSite::Kind::kUnsignedRemainder) return;
  // GCC takes no counts for a tie, and a tie for a power of two.
  const Count powers = part(ShareOfPowers(values));
  counters.powers.insert(counters.powers.end(), {std::max<Count>(runs, 1) - powers, powers});
}

// With any value counter, GCC needs those of all its statements.
void CountValues(const FunctionEstimate& estimate, const NotesFunction& function,
                 const std::vector<GimpleBlock>& blocks, double scale, FunctionCounters& counters) {
  std::vector<Count> runs(function.blocks);
  for (size_t i = 0; i < counters.arcs.size(); ++i) runs[function.arcs[i].to] += counters.arcs[i];
  size_t statements = 0;
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const auto seen_at = [&](const auto& estimates, uint32_t place) {
      const auto found = estimates.find({block, place});
      return found == estimates.end() ? ValueEstimate() : found->second;
    };
    uint32_t calls = 0;
    uint32_t sites = 0;
    for (const GimpleStatement& statement : blocks[block].statements) {
      if (statement.is_indirect_call()) {
        counters.indirect_calls.push_back(
            CountTargets(seen_at(estimate.targets, calls), runs[block], scale));
      }
      if (statement.kind == GimpleStatement::Kind::kCall) ++calls;
      if (statement.site.has_counters())
        CountOperand(seen_at(estimate.values, sites++), statement.site, runs[block], counters);
    }
    statements += blocks[block].statements.size();
  }
  // GCC would crash on too few, as where an asm label hides which function is called.
  counters.operands.resize(statements);
  counters.first_call = estimate.first_call;
}

}  // namespace

double SumOfValues(const ValueEstimate& values) {
  double sum = 0;
  for (const auto& [value, count] : values) sum += count;
  return sum;
}

void FunctionEstimate::Add(const FunctionEstimate& other) {
  arcs.resize(other.arcs.size());
  for (size_t i = 0; i < arcs.size(); ++i) arcs[i] += other.arcs[i];
  for (const auto member : {&FunctionEstimate::targets, &FunctionEstimate::values}) {
    for (const auto& [statement, counts] : other.*member) {
      for (const auto& [value, count] : counts) (this->*member)[statement][value] += count;
    }
  }
  first_call = EarlierCall(first_call, other.first_call);
}

std::optional<uint32_t> UsualValue(const ValueEstimate& values, const ValueSite& site) {
  const double half = SumOfValues(values) / 2;
  for (const auto& [value, count] : values) {
    if (value < kOtherPowerOfTwo && count >= half) return value;
  }
  if (site.kind == ValueSite::Kind::kUnsignedRemainder && ShareOfPowers(values) >= 0.5)
    return kOtherPowerOfTwo;
  return std::nullopt;
}

FunctionCounters ToCounters(const FunctionEstimate& estimate, const NotesFunction& function,
                            const std::vector<GimpleBlock>& blocks, double scale) {
  std::vector<double> arcs = estimate.arcs;
  for (double& count : arcs) count *= scale;
  FunctionCounters counters{Balance(function, arcs)};
  EnterLoops(function, static_cast<Count>(std::max(scale / 2, 1.0)), counters.arcs);
  if (!estimate.targets.empty() || !estimate.values.empty() || estimate.first_call != 0) {
    CountValues(estimate, function, blocks, scale, counters);
  }
  return counters;
}

void DropStaleValues(const NotesFunction& function, const std::vector<GimpleBlock>& blocks,
                     FunctionCounters& counters) {
  const auto sizes = [](const FunctionCounters& one) {
    return std::tuple(one.indirect_calls.size(), one.operands.size(), one.powers.size());
  };
  FunctionCounters wanted;
  CountValues({}, function, blocks, 1, wanted);
  if (sizes(counters) != sizes(wanted)) counters = {std::move(counters.arcs)};
}

}  // namespace fdo
