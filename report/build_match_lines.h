// Holds a profile of source lines against a build.

#ifndef FDO_REPORT_BUILD_MATCH_LINES_H_
#define FDO_REPORT_BUILD_MATCH_LINES_H_

#include <functional>
#include <span>
#include <string_view>

#include "report/build_matcher.h"

namespace fdo {

inline constexpr std::string_view kNotInBuild = "is not in the build";

using AddLoss = std::function<void(const std::string& name, Count lost, std::string_view reason)>;

// Reports the counts that do not fit, and fills the match's `sources` and `unreadable_by`.
void MatchLines(const ProfileView& view, std::span<const Binary> binaries,
                const MatchOptions& options, const AddLoss& lose, BuildMatch& match,
                Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_REPORT_BUILD_MATCH_LINES_H_
