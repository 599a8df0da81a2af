// Passes that keep GCC from losing the counts of a loop.

#ifndef FDO_FORMATS_GCC_LOOPS_H_
#define FDO_FORMATS_GCC_LOOPS_H_

#include <span>

#include "formats/gcc_dialect.h"
#include "model/source_profile.h"
#include "samples/statement_counts.h"

namespace fdo {

// Where a line has one count, that of a `for` also goes to the block before the loop. A release
// that scales the body would divide every count by the number of iterations, so this leaves such a
// line out if GCC can work it out from the loop's body. An instance that begins with such a line
// gets its head count here.
void SettleLoopLines(const GccDialect& dialect, std::span<const LoopLine> lines,
                     SourceProfile& profile);

// Samples seldom catch the entry to a long loop, and GCC takes a function with no entries to be
// cold. A release that scales the body also needs room to round the loop's count.
void RaiseHeads(const GccDialect& dialect, SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_GCC_LOOPS_H_
