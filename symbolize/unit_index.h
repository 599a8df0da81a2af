// Which compilation unit describes each sampled address.

#ifndef FDO_SYMBOLIZE_UNIT_INDEX_H_
#define FDO_SYMBOLIZE_UNIT_INDEX_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "symbolize/dwarf_reader.h"
#include "symbolize/live_code.h"

namespace fdo {

struct SampledUnit {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::vector<ElfAddress> addresses;  // Sorted.
};

// Largest first. Where units claim the same code, as with inline functions, the first has it:
// that is the copy the linker kept. `readers` has one for each worker.
std::vector<SampledUnit> FindSampledUnits(std::deque<DwarfReader>& readers, const LiveCode& live,
                                          std::span<const ElfAddress> addresses);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_UNIT_INDEX_H_
