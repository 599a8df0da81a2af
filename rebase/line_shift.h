// Finds lines that an edit has moved, from the profile and the new build alone.
//
// In dense code a shifted count still lands on some line. But a converter lists every line that had
// code, so the gaps and the end of a function give a shift away, and so do counts that cannot flow.

#ifndef FDO_REBASE_LINE_SHIFT_H_
#define FDO_REBASE_LINE_SHIFT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/count.h"

namespace fdo {

// All lines are offsets in one function.
struct LineEvidence {
  std::map<uint32_t, Count> profiled;
  std::set<uint32_t> built;
  std::set<uint32_t> optional;  // Built lines that a converter may leave out.
  // The second of each pair of built lines cannot run more often than the first.
  std::vector<std::pair<uint32_t, uint32_t>> guards;
};

// The first profiled line from which the profile fits clearly better when it is shifted.
std::optional<uint32_t> FirstShiftedLine(LineEvidence evidence);

}  // namespace fdo

#endif  // FDO_REBASE_LINE_SHIFT_H_
