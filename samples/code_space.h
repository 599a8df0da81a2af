// The executable segments of all binaries, laid end to end.
//
// An offset into this space names a binary and an address in 31 bits, whichever process ran it.
// That keeps the counting tables small, and lets one pass serve any number of binaries.

#ifndef FDO_SAMPLES_CODE_SPACE_H_
#define FDO_SAMPLES_CODE_SPACE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "base/address.h"
#include "symbolize/binary.h"

namespace fdo {

using CodeOffset = uint32_t;

// For addresses in none of the binaries: user code, and the kernel's half of the address space.
inline constexpr CodeOffset kOutside = 0x7fffffff;
inline constexpr CodeOffset kOutsideInKernel = kOutside - 1;

inline bool IsInside(CodeOffset offset) { return offset < kOutsideInKernel; }

class CodeSpace {
 public:
  struct Segment {
    size_t binary;
    ElfSegment elf;
    CodeOffset begin;
  };

  struct Place {
    size_t binary;
    ElfAddress address;
  };

  explicit CodeSpace(std::span<const Binary> binaries);

  std::span<const Binary> binaries() const { return binaries_; }
  std::span<const Segment> SegmentsOf(size_t binary) const;

  // Whether it is a kernel or one of its modules.
  bool IsKernelCode(size_t binary) const;

  // `offset` must be inside.
  Place Locate(CodeOffset offset) const;

 private:
  std::span<const Binary> binaries_;
  std::vector<Segment> segments_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_CODE_SPACE_H_
