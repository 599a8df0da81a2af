// Counts on the graphs that fdo_cc has left in a binary's debug info. Both give an empty profile
// for binaries that were built without it.

#ifndef FDO_CONVERT_TO_GRAPHS_H_
#define FDO_CONVERT_TO_GRAPHS_H_

#include <span>

#include "convert/sampled_binary.h"
#include "model/graph_profile.h"

namespace fdo {

bool HasGraphs(const Binary& binary);

// The debug info of a binary that HasGraphs must have been read with Addr2line's `with_files`.
GraphProfile CountGccGraphs(std::span<const SampledBinary> sampled, int jobs,
                            Diagnostics& diagnostics);

GraphProfile CountClangGraphs(std::span<const SampledBinary> sampled, int jobs);

}  // namespace fdo

#endif  // FDO_CONVERT_TO_GRAPHS_H_
