// The estimated counts of the notes' functions, and how they become counters that GCC accepts.

#ifndef FDO_GCC_COUNTERS_ESTIMATES_H_
#define FDO_GCC_COUNTERS_ESTIMATES_H_

#include <map>
#include <optional>
#include <vector>

#include "formats/gcda.h"
#include "formats/gimple_dump.h"

namespace fdo {

// How often each value was seen.
using ValueEstimate = std::map<uint32_t, double>;
double SumOfValues(const ValueEstimate& values);

// By a statement's block, and its place among those of its kind there.
using ValueEstimates = std::map<std::pair<uint32_t, uint32_t>, ValueEstimate>;

struct FunctionEstimate {
  std::vector<double> arcs;  // Parallel to the notes'.
  // A value is a NotesFunction::id. Direct calls have places too, as a call may be indirect in one
  // copy of the graph and direct in another.
  ValueEstimates targets = {};
  ValueEstimates values = {};  // Sizes and divisors.
  uint64_t first_call = 0;

  void Add(const FunctionEstimate& other);
};

// The value that GCC may make a shortcut for, if any: one number, or kOtherPowerOfTwo for all
// those.
std::optional<uint32_t> UsualValue(const ValueEstimate& values, const ValueSite& site);

// The counts times `scale`, as whole numbers that balance at every block. What has a count can be
// reached from the entry by arcs that have one.
FunctionCounters ToCounters(const FunctionEstimate& estimate, const NotesFunction& function,
                            const std::vector<GimpleBlock>& blocks, double scale);

// An edit can add an indirect call or a division and leave the graph as it was. GCC would then read
// the value counters of the earlier build out of step, or past their end.
void DropStaleValues(const NotesFunction& function, const std::vector<GimpleBlock>& blocks,
                     FunctionCounters& counters);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_ESTIMATES_H_
