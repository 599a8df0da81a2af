#include "record/sampling/speedometer.h"

#include <algorithm>
#include <cmath>

namespace fdo {
namespace {

using namespace std::chrono_literals;

// The fastest loops come near the end of a prediction in the shortest runs.
constexpr auto kWarmUp = 25us;
constexpr auto kShortestRun = 40us;
constexpr auto kLongestRun = 250us;
constexpr auto kLeastTime = 25us;
constexpr auto kAmpleTime = 350us;
constexpr int kMostRuns = 8;

}  // namespace

Speedometer::Duration Speedometer::NextRun(size_t ahead) const {
  if (!warm_up_) return kWarmUp;
  // The thread speeds up as its caches fill, so aim well short of the end.
  const double expected = std::max(speed().value_or(warm_up_->speed()), 1e-3);
  const Duration run(static_cast<int64_t>(ahead / expected / 2));
  return std::clamp<Duration>(run, kShortestRun, kLongestRun);
}

bool Speedometer::WantsAnotherRun(size_t ahead) const {
  const size_t behind = total_.branches + (warm_up_ ? warm_up_->branches : 0);
  return runs_ < kMostRuns && total_.time < kAmpleTime && behind < ahead;
}

void Speedometer::Add(size_t branches, Duration spent) {
  ++runs_;
  if (branches == 0 || spent < kShortestRun / 4) return;  // It hardly got a processor.
  if (warm_up_) {
    total_ = {total_.branches + branches, total_.time + spent};
  } else {
    warm_up_ = {branches, spent};
    if (spent >= kLongestRun) total_ = *warm_up_;
  }
}

// Only a thread that was seen to follow the prediction can be taken to have outrun it.
void Speedometer::AddOverrun(size_t ahead, Duration spent) {
  if (!warm_up_ || spent < kShortestRun / 2) return;
  // It is no slower than it was with cold caches.
  const auto at_first_speed = static_cast<size_t>(warm_up_->speed() * spent.count());
  const Run at_least{total_.branches + std::max(ahead, at_first_speed), total_.time + spent};
  if (spent < 2 * kLongestRun && at_least.speed() > speed().value_or(0)) total_ = at_least;
}

std::optional<double> Speedometer::speed() const {
  constexpr size_t kTellingBranches = 1 << 16;
  if (total_.time >= kLeastTime || total_.branches >= kTellingBranches) return total_.speed();
  if (warm_up_ && warm_up_->branches >= kTellingBranches) return warm_up_->speed();
  return std::nullopt;
}

void MeanSpeed::Add(bool fits_caches, std::optional<double> speed, double time) {
  all_time_ += time;
  if (!fits_caches) time_out_of_caches_ += time;
  if (!fits_caches || !speed) return;
  time_ += time;
  squared_times_ += time * time;
  speeds_ += time * *speed;
  squared_speeds_ += time * *speed * *speed;
}

std::optional<double> MeanSpeed::value() const {
  constexpr double kFewestSamples = 4;
  constexpr double kLargestError = 0.15;
  // On a busy machine most measurements fail, whatever the code.
  if (time_ <= all_time_ / 6 || time_out_of_caches_ > all_time_ / 10) return std::nullopt;
  const double samples = time_ * time_ / squared_times_;
  const double mean = speeds_ / time_;
  const double variance = std::max(squared_speeds_ / time_ - mean * mean, 0.0);
  if (samples < kFewestSamples || std::sqrt(variance / samples) > kLargestError * mean) {
    return std::nullopt;
  }
  return mean;
}

}  // namespace fdo
