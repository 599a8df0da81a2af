// The order of functions in which those that call each other share cache lines and pages.

#ifndef FDO_LAYOUT_FUNCTION_ORDER_H_
#define FDO_LAYOUT_FUNCTION_ORDER_H_

#include <vector>

#include "code/execution_counts.h"

namespace fdo {

struct MovedFunction {
  size_t index = 0;   // Among SampledCode::functions().
  uint64_t size = 0;  // The bytes that will move.
};

// Sorts `functions` by LLVM's cache-directed sort of their call graph.
void OrderFunctions(std::vector<MovedFunction>& functions, const SampledCode& code,
                    const ExecutionCounts& counts);

}  // namespace fdo

#endif  // FDO_LAYOUT_FUNCTION_ORDER_H_
