// Follows the counted paths of machine code through the statement graph.
//
// Optimizing copies, threads and reorders blocks, but each run of the machine code is still a run
// of the source. So the landmarks along a path are matched, in order, to the walk through the graph
// that explains them at the least cost. A branch that was copied or threaded away gets its count
// from the walks that cross it, and statements that share a location are told apart by their
// neighbours.

#ifndef FDO_GCC_COUNTERS_PATH_MATCHER_H_
#define FDO_GCC_COUNTERS_PATH_MATCHER_H_

#include <map>
#include <vector>

#include "code/counted_code.h"
#include "gcc/counters/landmarks.h"

namespace fdo {

struct MatchedFlow {
  std::vector<double> edges;  // Parallel to the statement graph's.
  // How often each instruction made each of the graph's calls that have value counters.
  std::map<std::pair<NodeId, uint32_t>, double> calls;
};

MatchedFlow MatchPaths(const SampledFunction& function, const CountedFunction& machine,
                       const StatementGraph& graph, const Landmarks& landmarks);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_PATH_MATCHER_H_
