#include "gcc/counters/contributions.h"

#include <algorithm>

namespace fdo {

FunctionEstimate& ContributionBuilder::EstimateOf(FrameId frame) {
  const NotesChoice function = frames_.frames[frame].function;
  FunctionEstimate& estimate = result_[function];
  estimate.arcs.resize(index_[function.id].arcs.size());
  return estimate;
}

void ContributionBuilder::AddArc(FrameId frame, const NotesArc& wanted, double count) {
  const std::vector<NotesArc>& arcs = index_[frames_.frames[frame].function.id].arcs;
  for (const NotesArc& arc : std::ranges::equal_range(arcs, wanted.from, {}, &NotesArc::from)) {
    // A label that the entry falls into has no fake arc of its own.
    if (arc.to == wanted.to && (arc.is_fake == wanted.is_fake || arc.from == kEntryBlock)) {
      EstimateOf(frame).arcs[&arc - arcs.data()] += count;
      return;
    }
  }
}

// To the notes, a computed goto leaves the function and enters it again.
void ContributionBuilder::AddEdge(FrameId frame, uint32_t from, const GimpleEdge& edge,
                                  double count) {
  if (edge.is_abnormal) {
    AddArc(frame, {.from = from, .to = kExitBlock, .is_fake = true}, count);
    AddArc(frame, {.from = kEntryBlock, .to = edge.to, .is_fake = true}, count);
  } else {
    AddArc(frame, {.from = from, .to = edge.to}, count);
  }
}

void ContributionBuilder::AddTarget(FrameId frame, const GimpleStatement& call, uint32_t target,
                                    double count) {
  if (!places_.contains(&call)) {
    uint32_t place = 0;
    for (const GimpleBlock& block : *frames_.frames[frame].blocks) {
      for (const GimpleStatement& statement : block.statements) {
        if (statement.is_indirect_call()) places_[&statement] = place++;
      }
    }
  }
  EstimateOf(frame).targets[{places_[&call], target}] += count;
}

}  // namespace fdo
