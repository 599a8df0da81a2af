#ifndef FDO_MODEL_SCALE_H_
#define FDO_MODEL_SCALE_H_

#include <algorithm>

#include "base/count.h"

namespace fdo {

// Multiplies counts by a fraction, rounding to the nearest and clamping at kMaxCount.
struct Scale {
  Count numerator = 1;
  Count denominator = 1;

  bool changes_counts() const { return numerator != denominator; }

  Count operator()(Count count) const {
    const __uint128_t product = static_cast<__uint128_t>(count) * numerator + denominator / 2;
    return static_cast<Count>(std::min<__uint128_t>(product / denominator, kMaxCount));
  }
};

}  // namespace fdo

#endif  // FDO_MODEL_SCALE_H_
