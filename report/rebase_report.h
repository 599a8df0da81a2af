// What a rebase kept, renamed and dropped.

#ifndef FDO_REPORT_REBASE_REPORT_H_
#define FDO_REPORT_REBASE_REPORT_H_

#include <string>
#include <vector>

#include "rebase/rebase.h"

namespace fdo {

// A few lines, with the functions that lose most.
std::vector<std::string> RebaseSummary(const Rebased& rebased);

std::string RebaseReportJson(const Rebased& rebased);

}  // namespace fdo

#endif  // FDO_REPORT_REBASE_REPORT_H_
