#include "record/sampling/burst.h"

#include <algorithm>

namespace fdo {
namespace {

constexpr size_t kStackDepth = 32;

// Where the burst's stack number `index` starts. With call chains, the one before it should end
// inside a function, because unwinders distrust a newest target at a function's entry or exit.
size_t StartOfStack(const Burst& burst, size_t index) {
  const size_t earliest = std::min(index * kStackDepth, burst.branches.size());
  if (!burst.callers || index == 0) return earliest;
  for (size_t at = earliest; at < std::min(earliest + kStackDepth, burst.branches.size()); ++at) {
    if (EndsInsideFunction(burst.branches[at - 1], burst.branches[at])) return at;
  }
  return earliest;
}

// Those that were seen between the first and the last of these branches.
std::vector<RawValue> ValuesWithin(const Burst& burst, size_t begin, size_t end) {
  std::vector<RawValue> values;
  for (auto seen = std::ranges::upper_bound(burst.values, begin, {}, &SeenValue::next_branch);
       seen != burst.values.end() && seen->next_branch < end; ++seen) {
    if (MayBeRecorded(*seen, burst.origin->code->size_slots)) values.push_back(seen->raw);
  }
  CountRepeats(values);
  return values;
}

}  // namespace

void Burst::Distribute(double executed, size_t count, std::mt19937_64& random,
                       StackPool& pool) const {
  const size_t stacks = (branches.size() + kStackDepth - 1) / kStackDepth;
  count = std::min(count, stacks);
  CallStack live = callers.value_or(CallStack());
  size_t followed = 0;
  for (size_t i = 0; i < count; ++i) {
    // At random within its share, so as not to fall in step with a loop.
    const size_t first = i * stacks / count;
    const size_t share = (i + 1) * stacks / count - first;
    const size_t index = first + random() % share;
    const size_t begin = StartOfStack(*this, index);
    const size_t end = StartOfStack(*this, index + 1);
    BranchStack stack;
    stack.branches.reserve(kStackDepth);
    for (size_t at = begin; at < end; ++at) {
      stack.branches.push_back({branches[at].from, branches[at].to, 0});
    }
    if (stack.branches.size() < 2) continue;
    for (; callers && followed < end; ++followed) live.Follow(branches[followed]);
    stack.callers = live.ReturnAddresses();
    stack.values = ValuesWithin(*this, begin, end);
    pool.Add(origin, std::move(stack), executed * share / branches.size());
  }
}

PassageMatch FindPassage(std::span<const TakenBranch> branches,
                         std::span<const TakenBranch> passage) {
  const auto same = [](const TakenBranch& a, const TakenBranch& b) {
    return a.register_hash == b.register_hash && a.from == b.from && a.to == b.to;
  };
  const auto found = std::ranges::search(branches, passage, same);
  if (found.empty()) return {};
  // Searching further would push the program out of the caches, and slow its next run.
  constexpr size_t kLongestRepeat = 4096;
  const size_t index = found.begin() - branches.begin();
  const auto later = branches.subspan(index + 1);
  return {index,
          !std::ranges::search(later.first(std::min(later.size(), kLongestRepeat)), passage, same)
               .empty()};
}

}  // namespace fdo
