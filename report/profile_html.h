// A profile as one web page that loads nothing else.

#ifndef FDO_REPORT_PROFILE_HTML_H_
#define FDO_REPORT_PROFILE_HTML_H_

#include <string>

#include "report/profile_report.h"
#include "report/source_excerpts.h"

namespace fdo {

// It has source lines where `report.match` knows the file and `sources` finds it.
std::string ProfileReportHtml(const ProfileReport& report, SourceExcerpts& sources);

}  // namespace fdo

#endif  // FDO_REPORT_PROFILE_HTML_H_
