// Holds a profile against a build of the program.

#ifndef FDO_REPORT_BUILD_MATCHER_H_
#define FDO_REPORT_BUILD_MATCHER_H_

#include "base/diagnostics.h"
#include "model/profile_view.h"
#include "report/build_match.h"
#include "symbolize/binary.h"

namespace fdo {

// A count fits if the build has its function and
//  - for lines: code on its line, and none of the function's calls up to that line has moved;
//  - for pseudo probes: the same checksum;
//  - for .fdata: an instruction at each of the function's offsets.
BuildMatch MatchBuild(const ProfileView& view, const Binary& binary, int jobs,
                      Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REPORT_BUILD_MATCHER_H_
