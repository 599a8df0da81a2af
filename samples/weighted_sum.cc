#include "samples/weighted_sum.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <numeric>
#include <utility>

#include "samples/operation_counts.h"
#include "samples/sample_counts.h"

namespace fdo {
namespace {

template <class Binaries, class Visit>
void ForEachCount(Binaries& binaries, Visit visit) {
  for (auto& counts : binaries) {
    if constexpr (std::same_as<typename Binaries::value_type, SampleCounts>) {
      for (auto& range : counts.ranges) visit(range.count);
      for (auto& hit : counts.hits) visit(hit.count);
      for (auto& value : counts.values) visit(value.count);
      for (auto& branch : counts.branches) {
        visit(branch.count);
        visit(branch.mispredicted);
        visit(branch.unfollowed);
      }
    } else {
      visit(counts.branches);
      visit(counts.unfiltered_branches);
      for (auto& entry : counts.entries) {
        visit(entry.count);
        visit(entry.mispredicted);
      }
    }
  }
}

Count NearestCountAboveZero(double value) {
  return value >= 0x1p64 ? kMaxCount : static_cast<Count>(std::max(std::round(value), 1.0));
}

template <class Counts>
Count SeenOf(const Weighted<Counts>& input) {
  Count total = input.weight.seen;
  if (total == 0) ForEachCount(input.counts, [&](Count count) { AddTo(total, count); });
  return total;
}

// `each` divides the input's own weight.
template <class Counts>
void ExpressIn(Count each, Weighted<Counts>& input) {
  const Count factor = std::exchange(input.weight.each, each) / each;
  if (factor == 1) return;
  ForEachCount(input.counts, [&](Count& count) { count = SaturatingMultiply(count, factor); });
}

template <class Counts>
void MergeBinaries(std::vector<Counts>& sum, const std::vector<Counts>& other) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i].Merge(other[i]);
}

}  // namespace

template <class Counts>
double Weighted<Counts>::ScaleToSeen() const {
  if (weight.seen == 0) return 1;
  double total = 0;
  ForEachCount(counts, [&](Count count) { total += static_cast<double>(count); });
  return static_cast<double>(weight.seen) / std::max(total, 1.0);
}

template <class Counts>
void Weighted<Counts>::Rescale() {
  if (weight.seen == 0) return;
  const double scale = ScaleToSeen();
  ForEachCount(counts, [&](Count& count) {
    if (count != 0) count = NearestCountAboveZero(static_cast<double>(count) * scale);
  });
  weight.each = NearestCountAboveZero(static_cast<double>(weight.each) / scale);
  weight.seen = 0;
}

template <class Counts>
void WeightedSum<Counts>::Add(Weighted<Counts> input) {
  if (std::ranges::all_of(input.counts, &Counts::empty)) return;
  if (input.weight.unit.empty()) input.weight = {};
  Weighted<Counts>& sum = by_unit_[input.weight.unit];
  if (sum.counts.empty()) {
    sum = std::move(input);
    return;
  }
  if (sum.weight.each != input.weight.each || sum.weight.seen != 0 || input.weight.seen != 0) {
    sum.weight.seen = SaturatingAdd(SeenOf(sum), SeenOf(input));
  }
  AddTo(sum.weight.branches, input.weight.branches);
  AddTo(sum.weight.nanoseconds, input.weight.nanoseconds);
  const Count common = std::gcd(sum.weight.each, input.weight.each);
  ExpressIn(common, sum);
  ExpressIn(common, input);
  MergeBinaries(sum.counts, input.counts);
}

template <class Counts>
bool WeightedSum<Counts>::ConvertsTimeToBranches() const {
  const auto known = by_unit_.find(kBranchUnit);
  return by_unit_.contains(kTimeUnit) && known != by_unit_.end() &&
         known->second.weight.nanoseconds > 0;
}

template <class Counts>
std::vector<std::string> WeightedSum<Counts>::units() const {
  std::vector<std::string> names;
  for (const auto& [unit, sum] : by_unit_) {
    if (unit != kTimeUnit || !ConvertsTimeToBranches())
      names.push_back(unit.empty() ? "none" : unit);
  }
  return names;
}

template <class Counts>
Weighted<Counts> WeightedSum<Counts>::Take() {
  if (ConvertsTimeToBranches()) {
    const CountWeight& known = by_unit_[kBranchUnit].weight;
    const double speed = static_cast<double>(known.branches) / known.nanoseconds;
    Weighted<Counts> timed = std::move(by_unit_.extract(kTimeUnit).mapped());
    timed.Rescale();
    timed.weight = {kBranchUnit, NearestCountAboveZero(timed.weight.each * speed)};
    Add(std::move(timed));
  }
  auto sums = std::exchange(by_unit_, {});
  if (sums.size() == 1) return std::move(sums.begin()->second);
  // The result goes by the weight of its largest part that has one, so that later inputs of that
  // kind still get their due.
  Weighted<Counts> all{std::vector<Counts>(binaries_), {}};
  Count largest = 0;
  for (auto& [unit, sum] : sums) {
    sum.Rescale();
    MergeBinaries(all.counts, sum.counts);
    if (const Count seen = SeenOf(sum); !unit.empty() && seen > largest) {
      largest = seen;
      all.weight = sum.weight;
    }
  }
  return all;
}

template struct Weighted<SampleCounts>;
template struct Weighted<OperationCounts>;
template class WeightedSum<SampleCounts>;
template class WeightedSum<OperationCounts>;

}  // namespace fdo
