#include "record/sampling/speed_estimator.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace fdo {
namespace {

// Rough costs in nanoseconds, on the scale of timed runs, which find about half of the true speed.
constexpr double kCostOfBranch = 0.8;
constexpr double kCostOfCodeByte = 0.06;
constexpr double kCostOfSurprise = 14;
constexpr double kCostOfPage = 250;  // It stands for all the misses in that page.

constexpr size_t kLongestExamined = 8192;
constexpr size_t kMostHistoriesOfALoop = 64;
constexpr size_t kMostLoops = 4096;

struct Passage {
  uint64_t bytes = 0;
  size_t histories = 0;  // Distinct runs of eight targets, roughly.
  size_t surprises = 0;  // Branches that differ from the last one that followed the same history.
};

Passage Examine(std::span<const TakenBranch> branches) {
  const auto mix = [](uint64_t value) -> uint32_t { return value * 0x9e3779b97f4a7c15 >> 32; };
  struct Prediction {
    uint32_t history;
    uint32_t branch;
  };
  std::array<Prediction, 2048> predictions{};
  Passage passage;
  uint32_t history = 0;
  for (size_t i = 1; i < branches.size(); ++i) {
    const TakenBranch& branch = branches[i];
    passage.bytes += branch.from + branch.size - branches[i - 1].to;
    history = history << 4 ^ mix(branches[i - 1].to) >> 16;
    const Prediction actual{history, mix(branch.from * 31 + branch.to)};
    Prediction& predicted = predictions[mix(history) % predictions.size()];
    if (predicted.history != history) {
      ++passage.histories;
    } else if (predicted.branch != actual.branch) {
      ++passage.surprises;
    }
    predicted = actual;
  }
  return passage;
}

}  // namespace

double SpeedEstimator::SpeedOf(const Burst& burst, std::optional<double> measured) {
  const auto start =
      std::span(burst.branches).first(std::min(burst.branches.size(), kLongestExamined));
  const Passage passage = Examine(start);
  const double cost = kCostOfCodeByte * passage.bytes + kCostOfSurprise * passage.surprises;
  const double guess = 1 / (kCostOfBranch + cost / start.size() + kCostOfPage * burst.new_pages);
  if (passage.histories > kMostHistoriesOfALoop) return guess;
  const RuntimeAddress loop = std::ranges::min(start, {}, &TakenBranch::from).from;
  if (measured) {
    if (errors_.size() == kMostLoops) errors_.clear();
    errors_.try_emplace(loop, 0).first->second.Add(std::log(*measured / guess));
  }
  const auto error = errors_.find(loop);
  return error == errors_.end() ? guess : guess * std::exp(error->second.value());
}

}  // namespace fdo
