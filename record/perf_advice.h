// What to tell a user who is better served by perf.

#ifndef FDO_RECORD_PERF_ADVICE_H_
#define FDO_RECORD_PERF_ADVICE_H_

#include <string>

#include "record/recorder.h"

namespace fdo {

// Whether the processor records branches and we may ask it to.
bool HasBranchHardware();

// The command that makes the best recording here with perf, quoted for a shell.
std::string PerfCommand(const RecordOptions& options);

}  // namespace fdo

#endif  // FDO_RECORD_PERF_ADVICE_H_
