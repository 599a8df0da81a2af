#include "record/recorder.h"

#include "base/error.h"
#include "base/output_file.h"
#include "record/exact/every_branch.h"
#include "record/perf_advice.h"
#include "record/sampling/sampler.h"

namespace fdo {
namespace {

void CheckOptions(const RecordOptions& options) {
  if (options.output == "-" || options.output == "/dev/stdout") {
    Fail("standard output belongs to the program; name a file with --out");
  }
  CheckOutput(options.output, options.command);
  if (!options.every_branch && access("/proc/thread-self/children", R_OK) != 0) {
    Fail("/proc does not list child processes here (CONFIG_PROC_CHILDREN); mount it, or use: ",
         PerfCommand(options));
  }
}

}  // namespace

void RecordBranches(const RecordOptions& options, Diagnostics& diagnostics) {
  CheckOptions(options);
  BranchLog log(options.output, options.command, options.call_graph);
  Program program(options.command, PerfCommand(options));
  try {
    if (options.every_branch) {
      RecordEveryBranch(program, log, diagnostics);
    } else {
      SampleBranches(program, options.overhead, log, diagnostics);
    }
  } catch (const std::exception&) {
    program.WaitForEnd();
    throw;
  }
  if (program.abandoned()) Fail("killed, so there is no recording; the program runs on by itself");
  log.Finish();
  diagnostics.Note("wrote ", Plural(log.stacks(), "branch stack"), " to ", options.output);
  if (HasBranchHardware()) {
    diagnostics.Note("this machine has branch hardware, which is cheaper: ", PerfCommand(options));
  }
}

}  // namespace fdo
