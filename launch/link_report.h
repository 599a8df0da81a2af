// How much of the profile went into a program or a library, from the records of its objects.

#ifndef FDO_LAUNCH_LINK_REPORT_H_
#define FDO_LAUNCH_LINK_REPORT_H_

#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "launch/launch_profile.h"

namespace fdo {

// Returns the share that was applied, from 0 to 1, if the profile is of this program. A build also
// links configure's probes, its own tools and its tests, and of those nothing is said.
std::optional<double> ReportLink(const std::string& binary, const LaunchProfile& profile,
                                 Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_LAUNCH_LINK_REPORT_H_
