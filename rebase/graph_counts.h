// Counts for the graph that a function has today, from those of an earlier one.

#ifndef FDO_REBASE_GRAPH_COUNTS_H_
#define FDO_REBASE_GRAPH_COUNTS_H_

#include <vector>

#include "model/graph_profile.h"

namespace fdo {

struct CurrentFunction {
  FunctionGraph graph;
  std::vector<float> guesses;  // The compiler's own, for each edge: its share of its block's runs.
  GraphCounts counts = {};
};

struct MovedCounts {
  GraphCounts counts;
  Count applied = 0;  // The part of the old counts' WeightOf that found its code.
};

// An unchanged graph gets the very counts. Otherwise the blocks and tests that are left keep
// theirs, and the flow solver fills the rest. A reversed test reverses its counts, one that changed
// in another way goes each way as often, and new code gets enough of the flow not to look cold.
MovedCounts MoveGraphCounts(const Shape& before, const GraphCounts& counts,
                            const CurrentFunction& now);

// For a function that is all new.
GraphCounts GuessGraphCounts(const CurrentFunction& now, Count entries);

}  // namespace fdo

#endif  // FDO_REBASE_GRAPH_COUNTS_H_
