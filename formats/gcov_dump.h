// The text that dump_gcov prints. Scripts parse it, so it keeps the layout of google/autofdo's.

#ifndef FDO_FORMATS_GCOV_DUMP_H_
#define FDO_FORMATS_GCOV_DUMP_H_

#include <string>

#include "model/source_profile.h"

namespace fdo {

// The functions, hottest first and without those whose total is zero, and then the modules.
std::string DumpGcovText(const SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_DUMP_H_
