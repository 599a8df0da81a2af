// A profile without graphs fits only the lines of the build that was recorded.

#ifndef FDO_OPTIMIZE_LINE_PROFILE_H_
#define FDO_OPTIMIZE_LINE_PROFILE_H_

#include <string>
#include <vector>

#include "base/diagnostics.h"

namespace fdo {

// Rewrites a profile of the `recorded` binaries for `today`'s.
void MoveProfile(const std::string& profile, const std::vector<std::string>& recorded,
                 const std::vector<std::string>& today, int jobs, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_LINE_PROFILE_H_
