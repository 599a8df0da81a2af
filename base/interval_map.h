// Lookup by address in disjoint ranges: a sorted vector, filled once and then frozen.

#ifndef FDO_BASE_INTERVAL_MAP_H_
#define FDO_BASE_INTERVAL_MAP_H_

#include <algorithm>
#include <vector>

#include "base/address.h"

namespace fdo {

template <class Value>
class IntervalMap {
 public:
  struct Entry {
    AddressRange range;
    Value value;
  };

  void Add(AddressRange range, Value value) {
    if (range.begin < range.end) entries_.push_back({range, std::move(value)});
  }

  // Where ranges overlap, the one that starts first, or else was added first, keeps the overlap.
  void Freeze() {
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.range.begin; });
    ElfAddress covered = 0;
    for (Entry& entry : entries_) {
      entry.range.begin = std::max(entry.range.begin, covered);
      covered = std::max(covered, entry.range.end);
    }
    std::erase_if(entries_,
                  [](const Entry& entry) { return entry.range.begin >= entry.range.end; });
  }

  const Entry* Find(ElfAddress address) const {
    const auto after = std::ranges::upper_bound(entries_, address, {},
                                                [](const Entry& entry) { return entry.range.end; });
    return after != entries_.end() && after->range.Contains(address) ? &*after : nullptr;
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace fdo

#endif  // FDO_BASE_INTERVAL_MAP_H_
