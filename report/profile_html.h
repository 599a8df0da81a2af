// A profile, or a comparison of two, as one web page that loads nothing else.

#ifndef FDO_REPORT_PROFILE_HTML_H_
#define FDO_REPORT_PROFILE_HTML_H_

#include <optional>
#include <string>

#include "model/overlap.h"
#include "report/profile_report.h"
#include "report/source_excerpts.h"

namespace fdo {

// It has source lines where `report.match` knows the file and `sources` finds it.
std::string ProfileReportHtml(const ProfileReport& report, SourceExcerpts& sources);

// What got hotter and colder. `match` is of the second profile.
std::string ComparisonHtml(const Comparison& comparison, const std::optional<BuildMatch>& match,
                           SourceExcerpts& sources);

}  // namespace fdo

#endif  // FDO_REPORT_PROFILE_HTML_H_
