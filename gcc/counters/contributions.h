// What one function's machine code adds to the estimates, through all its frames.

#ifndef FDO_GCC_COUNTERS_CONTRIBUTIONS_H_
#define FDO_GCC_COUNTERS_CONTRIBUTIONS_H_

#include <map>
#include <vector>

#include "gcc/counters/estimates.h"
#include "gcc/counters/frames.h"

namespace fdo {

using Contributions = std::map<NotesChoice, FunctionEstimate>;

class ContributionBuilder {
 public:
  ContributionBuilder(const NotesIndex& index, const Frames& frames)
      : index_(index), frames_(frames) {}

  void AddEdge(FrameId frame, uint32_t from, const GimpleEdge& edge, double count);

  // `target` is a NotesFunction::id.
  void AddTarget(FrameId frame, const GimpleStatement& call, uint32_t target, double count);

  Contributions Finish() { return std::move(result_); }

 private:
  FunctionEstimate& EstimateOf(FrameId frame);
  void AddArc(FrameId frame, const NotesArc& wanted, double count);

  const NotesIndex& index_;
  const Frames& frames_;
  std::map<const GimpleStatement*, uint32_t> places_;  // Among their functions' indirect calls.
  Contributions result_;
};

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_CONTRIBUTIONS_H_
