// What one function's machine code adds to the estimates, through all its frames.

#ifndef FDO_GCC_COUNTERS_CONTRIBUTIONS_H_
#define FDO_GCC_COUNTERS_CONTRIBUTIONS_H_

#include <map>

#include "gcc/counters/estimates.h"
#include "gcc/counters/frames.h"

namespace fdo {

using Contributions = std::map<NotesChoice, FunctionEstimate>;

void AddEdge(const Frame& frame, uint32_t from, const GimpleEdge& edge, double count,
             Contributions& sums);

// `call` is a statement of `block`, and `target` a NotesFunction::id.
void AddTarget(const Frame& frame, uint32_t block, const GimpleStatement& call, uint32_t target,
               double count, Contributions& sums);

// Gives `runs` to the sizes or divisors of a statement of `block`, in the shares that `seen` has.
void AddValues(const Frame& frame, uint32_t block, const GimpleStatement& statement,
               const ValueEstimate& seen, double runs, Contributions& sums);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_CONTRIBUTIONS_H_
