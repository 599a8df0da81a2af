#include "record/sampling/budget.h"

#include <algorithm>

namespace fdo {
namespace {

using namespace std::chrono_literals;

// Leaves room for a debt that is still open when the recording ends.
constexpr double kShareToUse = 0.9;

constexpr double kGapsToRepayIn = 4;

}  // namespace

void Pauses::Add(Duration pause) {
  const Duration step = pause < 10ms ? Duration(10us) : Duration(1ms);
  ++counts_[(pause + step - 1ns) / step * step];
  ++total_;
  longest_ = std::max(longest_, pause);
}

Duration Pauses::Within(double share) const {
  uint64_t seen = 0;
  for (const auto& [length, count] : counts_) {
    seen += count;
    if (seen >= share * total_) return std::min(length, longest_);
  }
  return {};
}

void Costs::AddPause(Duration pause, Duration own_cpu_time) {
  pauses.Add(pause);
  // No counter shows the thread refilling its caches. That grows with what we did in between, up to
  // the time that it takes to refill a whole second-level cache.
  const Duration refill = std::min<Duration>(own_cpu_time / 4, 300us);
  lost += std::max(pause - own_cpu_time, 0ns) + refill;
}

Budget::Budget(double overhead) : aim_(overhead * kShareToUse) {}

Duration Budget::MeanGap() const {
  const double debt = std::max(-balance_, 0.0);
  return Duration(static_cast<int64_t>((visit_.value() + debt / kGapsToRepayIn) / aim_));
}

void Budget::Earn(Duration undisturbed) {
  balance_ = std::min(balance_ + aim_ * undisturbed.count(), 4 * visit_.value());
}

void Budget::Charge(Duration cost) { balance_ -= cost.count(); }

void Budget::ChargeVisit(Duration cost) {
  Charge(cost);
  visit_.Add(cost.count());
}

}  // namespace fdo
