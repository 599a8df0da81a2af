// The views of a comparison of two profiles.

#ifndef FDO_REPORT_COMPARISON_REPORT_H_
#define FDO_REPORT_COMPARISON_REPORT_H_

#include <string>

#include "model/overlap.h"

namespace fdo {

// "FIRST% SECOND% NAME" for the `top` functions whose self moved most, or all if that is 0.
std::string MovedFunctionsText(const Comparison& comparison, size_t top, bool demangle);

std::string ComparisonJson(const Comparison& comparison, size_t top);

}  // namespace fdo

#endif  // FDO_REPORT_COMPARISON_REPORT_H_
