#include "optimize/speedup.h"

#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace fdo {

Speedup EstimateSpeedup(std::span<const double> ratios) {
  CHECK_GE(ratios.size(), kLeastRounds);
  std::vector<double> means;
  for (size_t i = 0; i < ratios.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) means.push_back(std::sqrt(ratios[i] * ratios[j]));
  }
  std::ranges::sort(means);
  // The normal approximation to the signed-rank statistic errs on the wide side this far out.
  constexpr double kNormalQuantile = 2.5758;
  const double n = ratios.size();
  const double deviation = std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  const auto outside = static_cast<size_t>(n * (n + 1) / 4 - kNormalQuantile * deviation - 0.5);
  const size_t last = means.size() - 1;
  return {std::sqrt(means[last / 2] * means[(last + 1) / 2]), means[outside],
          means[last - outside]};
}

}  // namespace fdo
