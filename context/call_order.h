#ifndef FDO_CONTEXT_CALL_ORDER_H_
#define FDO_CONTEXT_CALL_ORDER_H_

#include <string_view>
#include <vector>

#include "context/context_profile.h"

namespace fdo {

// The functions of `profile`, callers before callees. In a cycle, the hottest calls decide. Calls
// that ran at most `cold_count` times are ignored, as they differ from run to run.
std::vector<std::string_view> TopDownOrder(const ContextProfile& profile, Count cold_count);

}  // namespace fdo

#endif  // FDO_CONTEXT_CALL_ORDER_H_
