#include "record/recorder.h"

#include "base/error.h"
#include "base/output_file.h"
#include "record/every_branch.h"

namespace fdo {

void RecordBranches(const RecordOptions& options, Diagnostics& diagnostics) {
  CheckOutput(options.output, options.command);
  Program program(options.command, "perf record");
  BranchLog log(options.output, options.command, options.call_graph);
  RecordEveryBranch(program, log, diagnostics);
  log.Finish();
  diagnostics.Note("wrote ", Plural(log.stacks(), "branch stack"), " to ", options.output);
}

}  // namespace fdo
