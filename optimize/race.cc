#include "optimize/race.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>

#include "base/error.h"

namespace fdo {
namespace {

constexpr size_t kMostRounds = 500;

}  // namespace

Race::Race(Workspace& workspace, std::string plain, RaceOptions options)
    : workspace_(workspace), plain_(std::move(plain)), options_(std::move(options)) {
  workspace_.Say(StrCat("running ", options_.flag, " on the plain build"));
  TimePlain();
}

// Every run gets a new copy. Where a file's pages lie in memory changes its speed a little, and a
// copy that was kept would have the same luck in each round.
Outcome Race::RunTest(const std::string& binary) {
  workspace_.Install(binary);
  const unsigned limit = binary == plain_ ? 0 : static_cast<unsigned>(10 * slowest_plain_ + 10);
  return RunShell(options_.command, {workspace_.Path("test.log"), workspace_.Path("test.out")},
                  limit);
}

double Race::SecondsOf(const Outcome& outcome) const {
  return std::max(options_.cpu_time ? outcome.cpu_seconds : outcome.wall_seconds, 1e-6);
}

double Race::TimePlain() {
  const Outcome outcome = RunTest(plain_);
  if (!outcome.failure.empty()) {
    Fail(options_.flag, " fails on the plain build (", outcome.failure,
         "); it must end with status 0", LogTail(workspace_.Path("test.out")),
         LogTail(workspace_.Path("test.log")));
  }
  const uint64_t output = HashFile(workspace_.Path("test.out"));
  output_is_stable_ &= output == expected_output_.value_or(output);
  expected_output_ = output;
  slowest_plain_ = std::max(slowest_plain_, outcome.wall_seconds);
  return SecondsOf(outcome);
}

std::optional<double> Race::Time(Candidate& candidate) {
  if (!candidate.failure.empty()) return std::nullopt;
  const Outcome outcome = RunTest(candidate.binary);
  if (!outcome.failure.empty()) {
    candidate.failure = StrCat(options_.flag, " fails (", outcome.failure, ')',
                               LogTail(workspace_.Path("test.log")));
  } else if (output_is_stable_ && HashFile(workspace_.Path("test.out")) != expected_output_) {
    // The output may hold a time or a date, which the plain build would change too.
    for (int i = 0; i < 3 && output_is_stable_; ++i) TimePlain();
    if (output_is_stable_) candidate.failure = "its output differs from the plain build's";
  }
  if (candidate.failure.empty()) return SecondsOf(outcome);
  candidate.speedup.reset();
  return std::nullopt;
}

Timing Race::Run(std::span<Candidate> candidates, double share) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::duration<double>(options_.seconds * share);
  const auto is_running = [](const Candidate& candidate) { return candidate.failure.empty(); };
  const size_t plain = candidates.size();
  std::vector<size_t> order(plain + 1);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(std::random_device{}());
  std::vector<std::vector<double>> ratios(plain);
  std::vector<double> plain_times;
  bool is_tight = true;

  for (bool done = false; !done && std::ranges::any_of(candidates, is_running);) {
    workspace_.Say(StrCat("timing, round ", plain_times.size() + 1), true);
    std::ranges::shuffle(order, random);
    std::vector<double> times(plain + 1);
    for (const size_t i : order)
      times[i] = i == plain ? TimePlain() : Time(candidates[i]).value_or(1);
    plain_times.push_back(times[plain]);
    for (size_t i = 0; i < plain; ++i) ratios[i].push_back(times[plain] / times[i]);

    // Only the width of the intervals may end the race. Stopping at the first sign of a gain would
    // find one in noise.
    const size_t rounds = plain_times.size();
    const bool is_over = Clock::now() >= end || rounds == kMostRounds;
    if (rounds < kLeastRounds || (!is_over && rounds % kLeastRounds != 0)) continue;
    is_tight = true;
    for (size_t i = 0; i < plain; ++i) {
      if (!is_running(candidates[i])) continue;
      const Speedup& speedup = candidates[i].speedup.emplace(EstimateSpeedup(ratios[i]));
      is_tight &= speedup.high - speedup.low <= 2 * options_.precision * speedup.estimate;
    }
    done = is_over || is_tight;
  }
  std::ranges::sort(plain_times);
  return {plain_times.size(), plain_times.empty() ? 0 : plain_times[plain_times.size() / 2],
          output_is_stable_, is_tight};
}

}  // namespace fdo
