// The unbroken run of taken branches that follows one sample, and how fast the thread ran them.
//
// A timer samples time, but a profile counts executions: a microsecond of fast code holds more of
// them than one of slow code. So a burst is weighted by its branches per unit of time.

#ifndef FDO_RECORD_BURST_H_
#define FDO_RECORD_BURST_H_

#include <chrono>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "record/call_stack.h"
#include "record/stack_pool.h"

namespace fdo {

struct Burst {
  std::shared_ptr<const StackOrigin> origin;
  std::vector<TakenBranch> branches;
  std::optional<CallStack> callers;  // Before the first branch, if call chains are wanted.
  size_t timed_branches = 0;
  std::chrono::nanoseconds timed{0};

  // Branches per nanosecond.
  std::optional<double> speed() const;

  // Adds up to `count` evenly spread stacks, which together stand for `executed` taken branches.
  void Distribute(double executed, size_t count, std::mt19937_64& random, StackPool& pool) const;
};

// The index at which `passage` occurs in `branches` with the same register values.
std::optional<size_t> FindPassage(std::span<const TakenBranch> branches,
                                  std::span<const TakenBranch> passage);

}  // namespace fdo

#endif  // FDO_RECORD_BURST_H_
