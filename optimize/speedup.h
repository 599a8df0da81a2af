// A speed-up and its interval, from paired timings.

#ifndef FDO_OPTIMIZE_SPEEDUP_H_
#define FDO_OPTIMIZE_SPEEDUP_H_

#include <cstddef>
#include <span>

namespace fdo {

// The true value is between `low` and `high` 99 times in 100. At that level, one of five builds
// that are no faster passes for a gain in at most one run of 40.
struct Speedup {
  double estimate = 1;
  double low = 1;
  double high = 1;

  bool is_gain() const { return low > 1; }
  bool is_loss() const { return high < 1; }
};

// Fewer pairs cannot give such an interval.
inline constexpr size_t kLeastRounds = 10;

// Takes the plain build's time over the candidate's, for each of at least kLeastRounds rounds.
// This is the Hodges-Lehmann estimate with the signed-rank interval, on logarithms: it assumes no
// shape of the noise, and a few disturbed runs do not move it.
Speedup EstimateSpeedup(std::span<const double> ratios);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_SPEEDUP_H_
