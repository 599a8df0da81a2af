// Stands in for the recorder on machines other than x86-64.

#include "base/error.h"
#include "record/perf_advice.h"

namespace fdo {

void RecordBranches(const RecordOptions& options, Diagnostics& /*diagnostics*/) {
  Fail("only x86-64 machines are supported; use: ", PerfCommand(options));
}

}  // namespace fdo
