// Which compilation unit describes each sampled address.

#ifndef FDO_SYMBOLIZE_UNIT_INDEX_H_
#define FDO_SYMBOLIZE_UNIT_INDEX_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "symbolize/dwarf_reader.h"
#include "symbolize/live_code.h"

namespace fdo {

struct SampledUnit {
  UnitPlace place;
  std::vector<ElfAddress> addresses;  // Sorted.
  int jobs = 1;  // A unit that is most of the work would leave workers idle, so it gets its share.
};

// An order for results, which does not depend on how the units were visited.
struct LargerUnit {
  bool operator()(UnitPlace a, UnitPlace b) const {
    return a.size != b.size ? a.size > b.size : a.offset < b.offset;
  }
};

// Calls `visit` on `jobs` threads, for each unit that has some of the sorted `addresses`. Where
// units claim the same code, as with inline functions, the first has it: that is the copy the
// linker kept. The unit's bytes are given up afterwards, so this works once for each `info`.
void ForEachSampledUnit(const DebugInfo& info, const LiveCode& live,
                        std::span<const ElfAddress> addresses, int jobs,
                        const std::function<void(const SampledUnit&, DwarfReader&)>& visit);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_UNIT_INDEX_H_
