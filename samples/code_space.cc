#include "samples/code_space.h"

#include <algorithm>

#include "base/error.h"

namespace fdo {

CodeSpace::CodeSpace(std::span<const Binary> binaries) : binaries_(binaries) {
  uint64_t size = 0;
  for (size_t binary = 0; binary < binaries.size(); ++binary) {
    for (const ElfSegment& segment : binaries[binary].elf().segments()) {
      if (!segment.executable) continue;
      segments_.push_back({binary, segment, static_cast<CodeOffset>(size)});
      size += segment.addresses.size();
      if (size >= kOutsideInKernel) {
        Fail(binaries[binary].path(),
             ": brings the code of the binaries past the limit of 2 GiB; "
             "convert them in separate runs and merge the profiles");
      }
    }
  }
}

std::span<const CodeSpace::Segment> CodeSpace::SegmentsOf(size_t binary) const {
  const auto found = std::ranges::equal_range(segments_, binary, {}, &Segment::binary);
  return {found.begin(), found.end()};
}

bool CodeSpace::IsKernelCode(size_t binary) const {
  return binaries_[binary].elf().is_kernel_code();
}

CodeSpace::Place CodeSpace::Locate(CodeOffset offset) const {
  const Segment& segment = *--std::ranges::upper_bound(segments_, offset, {}, &Segment::begin);
  return {segment.binary, segment.elf.addresses.begin + (offset - segment.begin)};
}

}  // namespace fdo
