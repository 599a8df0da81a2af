#include "samples/operation_counts.h"

#include <algorithm>

namespace fdo {

void OperationCounts::Merge(const OperationCounts& other) {
  AddTo(branches, other.branches);
  AddTo(unfiltered_branches, other.unfiltered_branches);
  const auto added = entries.insert(entries.end(), other.entries.begin(), other.entries.end());
  std::ranges::sort(added, entries.end(), {}, &OperationCount::operation);
  std::ranges::inplace_merge(entries, added, {}, &OperationCount::operation);
  size_t kept = 0;
  for (const OperationCount& entry : entries) {
    if (kept == 0 || entries[kept - 1].operation != entry.operation) {
      entries[kept++] = entry;
    } else {
      AddTo(entries[kept - 1].count, entry.count);
      AddTo(entries[kept - 1].mispredicted, entry.mispredicted);
    }
  }
  entries.resize(kept);
}

}  // namespace fdo
