#ifndef FDO_RECORD_LOG_MAPPED_BUILD_ID_H_
#define FDO_RECORD_LOG_MAPPED_BUILD_ID_H_

#include <string>

#include "record/process/memory.h"

namespace fdo {

// The build id of the file that `code` maps, in hexadecimal; empty if it has none. It is read from
// the process's memory, as the path may lead to another file by now, or in our mount namespace.
std::string MappedBuildId(pid_t tid, const Regions& regions, const MemoryRegion& code);

}  // namespace fdo

#endif  // FDO_RECORD_LOG_MAPPED_BUILD_ID_H_
