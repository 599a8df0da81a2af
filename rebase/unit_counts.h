// Finds a profile's counts for the functions of one source file, as that is today.

#ifndef FDO_REBASE_UNIT_COUNTS_H_
#define FDO_REBASE_UNIT_COUNTS_H_

#include <map>
#include <span>
#include <string_view>

#include "model/graph_profile.h"
#include "rebase/graph_counts.h"

namespace fdo {

// For each of the profile's functions that was found, by its place among them, the part of its
// WeightOf that was applied.
using AppliedWeights = std::map<uint32_t, Count>;

// Whether the recorded build compiled the file at this path too, and none of its code ran.
bool IsColdUnit(const GraphProfile& profile, std::string_view unit);

// Sets the counts of the functions that ran, under this name or another, and of the new functions
// that those call.
AppliedWeights CountUnit(const GraphProfile& profile, std::string_view unit,
                         std::span<CurrentFunction> functions);

}  // namespace fdo

#endif  // FDO_REBASE_UNIT_COUNTS_H_
