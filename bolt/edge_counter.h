// Recorded branches and ranges to the edges of BOLT's control flow graphs.
//
// A taken branch is an edge as it stands, except that returns are left out. A range adds to each
// fall-through that it passes. So does a return to a block that starts right after the call.

#ifndef FDO_BOLT_EDGE_COUNTER_H_
#define FDO_BOLT_EDGE_COUNTER_H_

#include <vector>

#include "base/diagnostics.h"
#include "bolt/basic_blocks.h"
#include "bolt/place_names.h"
#include "samples/sample_counts.h"

namespace fdo {

// Notes what had to be left out, and warns if that suggests the wrong binary.
std::vector<BranchEdge> CountEdges(const Fragments& code, const std::vector<FunctionBlocks>& blocks,
                                   const SampleCounts& counts, PlaceNames& places,
                                   Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_BOLT_EDGE_COUNTER_H_
