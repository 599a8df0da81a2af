// Profile counts, which clamp at their maximum instead of wrapping.

#ifndef FDO_BASE_COUNT_H_
#define FDO_BASE_COUNT_H_

#include <cstdint>

namespace fdo {

using Count = uint64_t;

inline constexpr Count kMaxCount = ~Count{0};

inline Count SaturatingAdd(Count a, Count b) {
  Count sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kMaxCount : sum;
}

inline Count SaturatingMultiply(Count a, Count b) {
  Count product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kMaxCount : product;
}

inline void AddTo(Count& sum, Count count) { sum = SaturatingAdd(sum, count); }

}  // namespace fdo

#endif  // FDO_BASE_COUNT_H_
