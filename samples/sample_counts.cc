#include "samples/sample_counts.h"

#include <algorithm>
#include <tuple>

namespace fdo {
namespace {

auto Key(const RangeCount& range) { return std::tie(range.context, range.first, range.last); }
auto Key(const BranchCount& branch) { return std::tie(branch.context, branch.from, branch.to); }
auto Key(const HitCount& hit) { return hit.address; }
auto Key(const ValueCount& value) { return std::tie(value.address, value.kind, value.value); }

template <class Entry>
void Absorb(Entry& sum, const Entry& entry) {
  AddTo(sum.count, entry.count);
  if constexpr (std::is_same_v<Entry, BranchCount>) {
    AddTo(sum.mispredicted, entry.mispredicted);
    AddTo(sum.unfollowed, entry.unfollowed);
  }
}

constexpr auto kByKey = [](const auto& a, const auto& b) { return Key(a) < Key(b); };

template <class Entry>
void SumRepeats(std::vector<Entry>& sorted) {
  size_t kept = 0;
  for (const Entry& entry : sorted) {
    if (kept > 0 && Key(sorted[kept - 1]) == Key(entry)) {
      Absorb(sorted[kept - 1], entry);
    } else {
      sorted[kept++] = entry;
    }
  }
  sorted.resize(kept);
  std::erase_if(sorted, [](const Entry& entry) { return entry.count == 0; });
}

template <class Entry>
void SortAndSum(std::vector<Entry>& entries) {
  std::sort(entries.begin(), entries.end(), kByKey);
  SumRepeats(entries);
}

template <class Entry>
void MergeSorted(std::vector<Entry>& sum, const std::vector<Entry>& other) {
  std::vector<Entry> merged(sum.size() + other.size());
  std::merge(sum.begin(), sum.end(), other.begin(), other.end(), merged.begin(), kByKey);
  SumRepeats(merged);
  sum = std::move(merged);
}

}  // namespace

void SampleCounts::Normalize() {
  SortAndSum(ranges);
  SortAndSum(branches);
  SortAndSum(hits);
  SortAndSum(values);
}

void SampleCounts::Merge(const SampleCounts& other) {
  MergeSorted(ranges, other.ranges);
  MergeSorted(branches, other.branches);
  MergeSorted(hits, other.hits);
  MergeSorted(values, other.values);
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
