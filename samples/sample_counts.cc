#include "samples/sample_counts.h"

#include <algorithm>
#include <tuple>

namespace fdo {
namespace {

auto Key(const RangeCount& range) { return std::tie(range.context, range.first, range.last); }
auto Key(const BranchCount& branch) { return std::tie(branch.context, branch.from, branch.to); }
auto Key(const HitCount& hit) { return hit.address; }

template <class Entry>
void Absorb(Entry& sum, const Entry& entry) {
  AddTo(sum.count, entry.count);
  if constexpr (std::is_same_v<Entry, BranchCount>) {
    AddTo(sum.mispredicted, entry.mispredicted);
    AddTo(sum.unfollowed, entry.unfollowed);
  }
}

template <class Entry>
void SortAndSum(std::vector<Entry>& entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.count == 0; });
  // Merge sort, because the input is often a few sorted runs.
  std::ranges::stable_sort(entries, [](const Entry& a, const Entry& b) { return Key(a) < Key(b); });
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept > 0 && Key(entries[kept - 1]) == Key(entry)) {
      Absorb(entries[kept - 1], entry);
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

}  // namespace

void SampleCounts::Normalize() {
  SortAndSum(ranges);
  SortAndSum(branches);
  SortAndSum(hits);
}

void SampleCounts::Append(const SampleCounts& other) {
  ranges.insert(ranges.end(), other.ranges.begin(), other.ranges.end());
  branches.insert(branches.end(), other.branches.begin(), other.branches.end());
  hits.insert(hits.end(), other.hits.begin(), other.hits.end());
}

std::vector<ElfAddress> SampleCounts::Addresses() const {
  std::vector<ElfAddress> addresses;
  const auto add = [&](ElfAddress address) {
    if (address == kExternalAddress) return;
    if (addresses.empty() || addresses.back() != address) addresses.push_back(address);
  };
  for (const RangeCount& range : ranges) add(range.first);
  for (const RangeCount& range : ranges) add(range.last);
  for (const BranchCount& branch : branches) add(branch.from);
  for (const BranchCount& branch : branches) add(branch.to);
  for (const HitCount& hit : hits) add(hit.address);
  std::ranges::stable_sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  return addresses;
}

}  // namespace fdo
