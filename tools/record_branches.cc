#include <gflags/gflags.h>

#include <cmath>

#include "base/error.h"
#include "record/recorder.h"
#include "tools/command_line.h"

DEFINE_string(out, "perf.data", "The recording to write");
DEFINE_double(overhead, 0,
              "The time that sampling may add, in percent. By default 60, and ever less once a "
              "long run has given 1,000 samples");
DEFINE_bool(call_graph, false,
            "Add call chains, for context profiles. Build with -fno-omit-frame-pointer");
DEFINE_bool(every_branch, false,
            "Record each taken branch once instead of sampling. For small runs: it is slow, and "
            "writes 24 bytes a branch");

namespace fdo {
namespace {

int Record(const CommandLine& command, Diagnostics& diagnostics) {
  if (command.arguments.empty()) Fail("no program to run; name it after --, with its arguments");
  std::optional<double> overhead;
  if (command.Has("overhead")) {
    if (std::isnan(FLAGS_overhead) || FLAGS_overhead < 0.1 || FLAGS_overhead > 1000)
      Fail("--overhead is out of range; give a percentage from 0.1 to 1000");
    if (FLAGS_every_branch) Fail("--every_branch does not sample; leave out it or --overhead");
    overhead = FLAGS_overhead / 100;
  }
  RecordBranches({.command = command.arguments,
                  .output = FLAGS_out,
                  .call_graph = FLAGS_call_graph,
                  .every_branch = FLAGS_every_branch,
                  .overhead = overhead},
                 diagnostics);
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "record_branches",
      .example = "record_branches --out=perf.data -- ./app input.txt",
      .about =
          "Records a program's branches with no branch hardware. It runs an unmodified x86-64\n"
          "program with its threads and children, writes an ordinary perf.data with branch\n"
          "stacks, and exits as the program did.",
      .flags = {"out", "overhead", "call_graph", "every_branch"},
      .aliases = {{"o", "out"}, {"output", "out"}, {"g", "call_graph"}},
      .takes_arguments = true,
      .arguments_are_a_command = true};
  fdo::RunTool(tool, argc, argv, fdo::Record);
}
