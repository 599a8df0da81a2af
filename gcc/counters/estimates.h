// The estimated counts of the notes' functions, and how they become counters that GCC accepts.

#ifndef FDO_GCC_COUNTERS_ESTIMATES_H_
#define FDO_GCC_COUNTERS_ESTIMATES_H_

#include <map>
#include <vector>

#include "formats/gcda.h"
#include "formats/gimple_dump.h"

namespace fdo {

struct FunctionEstimate {
  std::vector<double> arcs;  // Parallel to the notes'.
  // By the call's block and its place among the calls there, then by NotesFunction::id. That holds
  // for every copy of the graph, though the call may be indirect in one and direct in another.
  std::map<std::pair<uint32_t, uint32_t>, std::map<uint32_t, double>> targets;

  void Add(const FunctionEstimate& other);
};

// The counts times `scale`, as whole numbers that balance at every block. What has a count can be
// reached from the entry by arcs that have one.
FunctionCounters ToCounters(const FunctionEstimate& estimate, const NotesFunction& function,
                            const std::vector<GimpleBlock>& blocks, double scale);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_ESTIMATES_H_
