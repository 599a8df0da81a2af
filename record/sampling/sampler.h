#ifndef FDO_RECORD_SAMPLING_SAMPLER_H_
#define FDO_RECORD_SAMPLING_SAMPLER_H_

#include <optional>

#include "base/diagnostics.h"
#include "record/log/branch_log.h"
#include "record/process/program.h"

namespace fdo {

// Visits the running threads of the program and its descendants at random moments until the program
// ends, and logs stacks in proportion to how often their code ran. Between visits nothing is
// traced. `overhead` is the time to spend, as a fraction of the program's own.
void SampleBranches(Program& program, std::optional<double> overhead, BranchLog& log,
                    Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_SAMPLER_H_
