// Holds a profile against a build of the program.

#ifndef FDO_REPORT_BUILD_MATCHER_H_
#define FDO_REPORT_BUILD_MATCHER_H_

#include <optional>
#include <span>

#include "base/diagnostics.h"
#include "base/mapped_file.h"
#include "model/profile_view.h"
#include "rebase/outline.h"
#include "report/build_match.h"
#include "symbolize/binary.h"

namespace fdo {

struct MatchOptions {
  const Outline* outline = nullptr;  // Of the profiled build.
  int jobs = 1;
};

// A count fits if one of the binaries has its function and
//  - for lines: its compiler reads the profile, and the line has not moved. An outline shows that,
//    and without one it is estimated;
//  - for pseudo probes: the same checksum;
//  - for .fdata: an instruction at each of the function's offsets.
BuildMatch MatchBuild(const ProfileView& view, std::span<const Binary> binaries,
                      const MatchOptions& options, Diagnostics& diagnostics);
BuildMatch MatchBuild(const ProfileView& view, const Binary& binary, int jobs,
                      Diagnostics& diagnostics);

// The outline beside a profile's file, if there is one. Warns of one that is left from other
// contents of the file, and does not return it.
std::optional<Outline> FindOutlineBeside(const MappedFile& profile, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REPORT_BUILD_MATCHER_H_
