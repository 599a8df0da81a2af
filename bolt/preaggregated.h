// BOLT's pre-aggregated profile: counts at ELF addresses, which llvm-bolt --pa interprets itself.

#ifndef FDO_BOLT_PREAGGREGATED_H_
#define FDO_BOLT_PREAGGREGATED_H_

#include <set>
#include <string>

#include "bolt/function_table.h"
#include "samples/sample_counts.h"

namespace fdo {

// Branches use only the lines that BOLT 19 reads too, which are also the only ones that keep
// mispredictions: B for a branch, F for a range, f for a range entered from outside its function.
// Plain samples use E for an event and S for an address.
std::string SerializePreaggregated(const SampleCounts& counts, const std::set<std::string>& events,
                                   const FunctionTable& functions);

}  // namespace fdo

#endif  // FDO_BOLT_PREAGGREGATED_H_
