// The address spaces that a piece of code is known by.

#ifndef FDO_BASE_ADDRESS_H_
#define FDO_BASE_ADDRESS_H_

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>

namespace fdo {

// Where the code was while the program ran. Differs from process to process.
using RuntimeAddress = uint64_t;

// Where the code lies in the binary's file.
using FileOffset = uint64_t;

// Where the linker put the code. Symbols and debug info use these.
using ElfAddress = uint64_t;

// Stands for every address that is not in the binary.
inline constexpr ElfAddress kExternalAddress = ~ElfAddress{0};

// On 64-bit machines the kernel has the upper half of the address space.
inline bool IsKernelAddress(uint64_t address) { return address >> 63 != 0; }

// The half-open interval [begin, end).
struct AddressRange {
  ElfAddress begin = 0;
  ElfAddress end = 0;

  uint64_t size() const { return end - begin; }
  bool Contains(ElfAddress address) const { return address >= begin && address < end; }
  friend auto operator<=>(const AddressRange&, const AddressRange&) = default;
};

// The part of the `sorted` addresses that lies in `range`.
inline std::span<const ElfAddress> AddressesIn(AddressRange range,
                                               std::span<const ElfAddress> sorted) {
  const auto first = std::lower_bound(sorted.begin(), sorted.end(), range.begin);
  return {first, std::lower_bound(first, sorted.end(), range.end)};
}

inline bool HoldsAny(AddressRange range, std::span<const ElfAddress> sorted) {
  const auto first = std::lower_bound(sorted.begin(), sorted.end(), range.begin);
  return first != sorted.end() && *first < range.end;
}

}  // namespace fdo

#endif  // FDO_BASE_ADDRESS_H_
