// The passes that look at a function as a whole: how often it ran, and whether it is worth writing.

#ifndef FDO_GCC_TOTALS_H_
#define FDO_GCC_TOTALS_H_

#include "gcc/dialect.h"
#include "model/source_profile.h"

namespace fdo {

double SumOfTotals(const SourceProfile& profile);

// Fails if none is left.
void DropRareFunctions(double least_total, SourceProfile& profile);

// Samples seldom catch the entry to a long loop, and GCC takes a function with no entries to be
// cold. A release that scales the body also needs room to round the loop's count.
void RaiseHead(const GccDialect& dialect, FunctionProfile& function);

}  // namespace fdo

#endif  // FDO_GCC_TOTALS_H_
