// How alike two profiles are. An overlap is the sum, over all items, of the smaller of the item's
// two shares: 1 for profiles that differ only in scale, 0 for those with nothing in common.

#ifndef FDO_MODEL_OVERLAP_H_
#define FDO_MODEL_OVERLAP_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/profile_view.h"

namespace fdo {

struct FunctionShares {
  std::string name;
  double first = 0;
  double second = 0;
};

struct Comparison {
  double function_overlap = 0;             // Of the top-level functions' totals.
  std::optional<double> location_overlap;  // Of the body counts, if both are keyed alike.
  std::vector<FunctionShares> functions;   // Those that moved most come first.
  std::set<std::string> mismatched;        // Their checksums differ, so no location overlaps.
  // The profiles as they were compared: nested, weighed and named alike.
  ProfileView first = {};
  ProfileView second = {};
  std::map<std::string, std::string> unhashed = {};  // The names that had to be hashed for that.
};

// With `flatten`, inlined code counts for the function that it came from. That is also how profiles
// are compared whose nesting differs by nature. Fails if a profile has no counts.
Comparison CompareProfiles(ProfileView first, ProfileView second, bool flatten,
                           Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_MODEL_OVERLAP_H_
