// GCC joins the tests of `a && b` into one, which has the location of the last. Later it makes a
// jump for each again, so a run that leaves by the first jump would seem to have made both tests.

#ifndef FDO_GCC_COUNTERS_COMBINED_TESTS_H_
#define FDO_GCC_COUNTERS_COMBINED_TESTS_H_

#include <vector>

#include "gcc/counters/landmarks.h"

namespace fdo {

// Gives such jumps back to their own branches, in the source's order. GCC may have swapped them,
// but nothing shows that.
void SeparateCombinedTests(const SampledFunction& function, const FlowGraph& machine,
                           const StatementGraph& graph, Landmarks& landmarks);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_COMBINED_TESTS_H_
