#include "gcc/counters/contributions.h"

#include <algorithm>
#include <span>

namespace fdo {
namespace {

FunctionEstimate& EstimateOf(const Frame& frame, Contributions& sums) {
  FunctionEstimate& estimate = sums[frame.function];
  estimate.arcs.resize(frame.notes->arcs.size());
  return estimate;
}

}  // namespace

void AddEdge(const Frame& frame, uint32_t from, const GimpleEdge& edge, double count,
             Contributions& sums) {
  const auto add_arc = [&](uint32_t source, uint32_t target) {
    const auto arcs = std::ranges::equal_range(frame.notes->arcs, source, {}, &NotesArc::from);
    const auto arc = std::ranges::find_if(arcs, [&](const NotesArc& one) {
      // A label that the entry falls into has no fake arc of its own.
      return one.to == target && (one.is_fake == edge.is_abnormal || source == kEntryBlock);
    });
    if (arc != arcs.end()) EstimateOf(frame, sums).arcs[arc - frame.notes->arcs.begin()] += count;
  };
  if (!edge.is_abnormal) return add_arc(from, edge.to);
  // To the notes, a computed goto leaves the function and enters it again.
  add_arc(from, kExitBlock);
  add_arc(kEntryBlock, edge.to);
}

void AddTarget(const Frame& frame, uint32_t block, const GimpleStatement& call, uint32_t target,
               double count, Contributions& sums) {
  const std::span before((*frame.blocks)[block].statements.data(), &call);
  const auto place = std::ranges::count(before, call.kind, &GimpleStatement::kind);
  EstimateOf(frame, sums).targets[{block, place}][target] += count;
}

void AddValues(const Frame& frame, uint32_t block, const GimpleStatement& statement,
               const ValueEstimate& seen, double runs, Contributions& sums) {
  const double sum = SumOfValues(seen);
  if (sum == 0 || runs <= 0) return;
  const std::span before((*frame.blocks)[block].statements.data(), &statement);
  const auto place =
      std::ranges::count_if(before, &ValueSite::has_counters, &GimpleStatement::site);
  ValueEstimate& values = EstimateOf(frame, sums).values[{block, place}];
  for (const auto& [value, count] : seen) values[value] += runs * count / sum;
}

}  // namespace fdo
