#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "optimize/speedup.h"

namespace fdo {
namespace {

// How many of 1000 races of 20 rounds report a gain. One run in ten is disturbed.
int GainsFound(double true_speedup) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.02);
  const auto time = [&] { return noise(random) * (random() % 10 == 0 ? 1.05 : 1); };
  int gains = 0;
  for (int race = 0; race < 1000; ++race) {
    std::vector<double> ratios(20);
    for (double& ratio : ratios) ratio = true_speedup * time() / time();
    gains += EstimateSpeedup(ratios).is_gain() ? 1 : 0;
  }
  return gains;
}

TEST(Speedup, NoiseIsSeldomAGain) { EXPECT_LE(GainsFound(1), 12); }

TEST(Speedup, AGainAboveTheNoiseIsFound) { EXPECT_GE(GainsFound(1.05), 950); }

TEST(Speedup, OneWildRoundDoesNotMoveIt) {
  std::vector<double> ratios(20, 1.25);
  ratios[3] = 0.01;
  const Speedup speedup = EstimateSpeedup(ratios);
  EXPECT_DOUBLE_EQ(speedup.estimate, 1.25);
  EXPECT_TRUE(speedup.is_gain());
}

// In the tables of Wilcoxon's test at 1%, 20 pairs allow the other side a rank sum of 37.
TEST(Speedup, IsNoBolderThanTheSignedRankTable) {
  const auto with_losses = [](const std::vector<int>& ranks) {
    std::vector<double> ratios(20);
    for (int i = 0; i < 20; ++i) ratios[i] = std::exp(0.01 * (i + 1));
    for (const int rank : ranks) ratios[rank - 1] = 1 / ratios[rank - 1];
    return EstimateSpeedup(ratios);
  };
  EXPECT_FALSE(with_losses({20, 18}).is_gain());
  EXPECT_TRUE(with_losses({20, 14}).is_gain());
}

}  // namespace
}  // namespace fdo
