#ifndef FDO_RECORD_EXACT_EVERY_BRANCH_H_
#define FDO_RECORD_EXACT_EVERY_BRANCH_H_

#include "base/diagnostics.h"
#include "record/log/branch_log.h"
#include "record/process/program.h"

namespace fdo {

// Logs each taken branch of the program, its threads and its children, until all have ended.
void RecordEveryBranch(Program& program, BranchLog& log, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_RECORD_EXACT_EVERY_BRANCH_H_
