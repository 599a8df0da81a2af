// Takes the balanced counts of a function apart into runs through it and rounds of its loops.

#ifndef FDO_CODE_FLOW_PATHS_H_
#define FDO_CODE_FLOW_PATHS_H_

#include <functional>
#include <span>

#include "code/counted_code.h"

namespace fdo {

struct FlowPath {
  std::span<const BlockId> blocks;
  bool is_loop = false;  // The last block leads to the first. Otherwise it comes from outside.
  Count count = 0;
};

// The paths' counts add up to those of the edges. No path repeats a block, and there are no more
// paths than edges. `function` must be balanced.
void ForEachFlowPath(const CountedFunction& function,
                     const std::function<void(const FlowPath&)>& visit);

}  // namespace fdo

#endif  // FDO_CODE_FLOW_PATHS_H_
