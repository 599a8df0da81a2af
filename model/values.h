// What a program computed with, where that tells a compiler more than its branches do. Only
// record_branches sees these. Files hold the numbers below, so they must never change.

#ifndef FDO_MODEL_VALUES_H_
#define FDO_MODEL_VALUES_H_

#include <bit>
#include <cstdint>

namespace fdo {

enum class ValueKind : uint8_t {
  kSize,     // At a call of memcpy, mempcpy, memmove or memset.
  kDivisor,  // At a division.
};
inline constexpr uint8_t kValueKinds = 2;

// Of a larger size or divisor, only this much is kept. It could be a piece of a key.
inline constexpr uint32_t kOtherPowerOfTwo = uint32_t{1} << 31;
inline constexpr uint32_t kOtherValue = kOtherPowerOfTwo + 1;

constexpr uint32_t LumpOf(uint64_t value) {
  return std::has_single_bit(value) ? kOtherPowerOfTwo : kOtherValue;
}
constexpr uint32_t KeptOf(uint64_t value) {
  return value < kOtherPowerOfTwo ? value : LumpOf(value);
}

// Of two places in the order of first calls, where 0 is unknown.
constexpr uint64_t EarlierCall(uint64_t a, uint64_t b) {
  return a != 0 && (a < b || b == 0) ? a : b;
}

}  // namespace fdo

#endif  // FDO_MODEL_VALUES_H_
