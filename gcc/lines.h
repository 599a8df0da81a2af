// One count for each line, for the releases that ignore discriminators.
//
// GCC gives a block the largest count among its lines. It raises a count that is too low for the
// flow around it, but never lowers one. So a line of several blocks does best with a low count.

#ifndef FDO_GCC_LINES_H_
#define FDO_GCC_LINES_H_

#include <span>

#include "gcc/dialect.h"
#include "gcc/statement_counts.h"
#include "model/source_profile.h"

namespace fdo {

// Counts the inlined calls, and then merges the blocks of each line if the release needs that.
void CountCallsAndLines(const GccDialect& dialect, std::span<const LoopLine> loop_lines,
                        const std::unordered_set<Name>& ambiguous, int jobs,
                        SourceProfile& profile);

// Part of the fit. An arm of an `if` in a loop may never have run, or have left no code on its
// line. So the few lines after one that may be vectorized get a small count if they have none.
void RaiseZerosInLoops(FunctionProfile& function);

}  // namespace fdo

#endif  // FDO_GCC_LINES_H_
