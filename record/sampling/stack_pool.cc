#include "record/sampling/stack_pool.h"

#include <algorithm>
#include <cmath>

namespace fdo {

void StackPool::Add(std::shared_ptr<const StackOrigin> origin, BranchStack stack, double weight) {
  entries_.push_back({std::move(origin), std::move(stack), weight});
  if (entries_.size() == 2 * capacity_) Resample(capacity_);
}

void StackPool::WriteTo(BranchLog& log) {
  const double unit = Resample(std::min(capacity_, entries_.size()));
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.origin->time; });
  for (const auto& [origin, stack, weight] : entries_) {
    log.UseCode(origin->thread.pid, origin->code);
    for (long copies = std::lround(weight / unit); copies > 0; --copies) {
      log.AddStack(origin->thread, origin->time, stack);
    }
  }
}

// Carrying each remainder to the next entry keeps the weight of every stretch of the run.
double StackPool::Resample(size_t draws) {
  double total = 0;
  for (const Entry& entry : entries_) total += entry.weight;
  const double unit = total / draws;
  double carry = 0;
  for (Entry& entry : entries_) {
    const double owed = entry.weight + carry;
    entry.weight = std::round(owed / unit) * unit;
    carry = owed - entry.weight;
  }
  std::erase_if(entries_, [](const Entry& entry) { return !(entry.weight > 0); });
  return unit;
}

}  // namespace fdo
