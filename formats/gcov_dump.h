// The text that dump_gcov prints. Scripts parse it, so it keeps the layout of google/autofdo's.

#ifndef FDO_FORMATS_GCOV_DUMP_H_
#define FDO_FORMATS_GCOV_DUMP_H_

#include <string>

#include "model/source_profile.h"

namespace fdo {

// Hottest function first. Functions whose total is zero are left out.
std::string DumpFunctions(const SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_DUMP_H_
