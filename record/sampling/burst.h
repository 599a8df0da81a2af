// The unbroken run of taken branches that follows one sample.

#ifndef FDO_RECORD_SAMPLING_BURST_H_
#define FDO_RECORD_SAMPLING_BURST_H_

#include <optional>
#include <random>
#include <span>
#include <vector>

#include "record/log/call_stack.h"
#include "record/log/seen_values.h"
#include "record/sampling/stack_pool.h"

namespace fdo {

struct Burst {
  static constexpr size_t kLongest = 1 << 18;

  std::shared_ptr<const StackOrigin> origin = {};
  std::vector<TakenBranch> branches;
  std::vector<SeenValue> values = {};
  std::optional<CallStack> callers = {};  // Before the first branch, if call chains are wanted.
  double new_pages = 0;                   // Of data, for each branch.

  // Adds up to `count` evenly spread stacks, which together stand for `executed` taken branches.
  void Distribute(double executed, size_t count, std::mt19937_64& random, StackPool& pool) const;
};

struct PassageMatch {
  std::optional<size_t> index;
  bool ambiguous = false;  // It soon occurs again, so it does not tell how far the thread has come.
};

// Where `passage` first occurs in `branches` with the same register values.
PassageMatch FindPassage(std::span<const TakenBranch> branches,
                         std::span<const TakenBranch> passage);

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_BURST_H_
