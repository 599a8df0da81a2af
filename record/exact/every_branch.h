#ifndef FDO_RECORD_EXACT_EVERY_BRANCH_H_
#define FDO_RECORD_EXACT_EVERY_BRANCH_H_

#include "base/diagnostics.h"
#include "record/log/branch_log.h"
#include "record/process/program.h"

namespace fdo {

// Starts the program, and logs each taken branch of its threads and children until all have ended.
void RecordEveryBranch(Program& program, BranchLog& log, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_RECORD_EXACT_EVERY_BRANCH_H_
