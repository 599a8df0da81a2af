#include "record/perf_advice.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/file_descriptor.h"
#include "base/shell_quote.h"

namespace fdo {

bool HasBranchHardware() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_CPU_CYCLES;
  event.sample_period = 1'000'000;
  event.sample_type = PERF_SAMPLE_BRANCH_STACK;
  event.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
  event.disabled = event.exclude_kernel = event.exclude_hv = 1;
  return FileDescriptor(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0)).valid();
}

std::string PerfCommand(const RecordOptions& options) {
  std::string command =
      StrCat("perf record ", HasBranchHardware() ? "-b -e cycles:u" : "-e cpu-clock:u",
             options.call_graph ? " -g" : "", " -o ", ShellQuote(options.output));
  if (!options.cgroup.empty()) return StrCat(command, " -a -G ", ShellQuote(options.cgroup));
  for (size_t i = 0; i < options.pids.size(); ++i) {
    StrAppend(command, i == 0 ? " -p " : ",", options.pids[i]);
  }
  if (!options.command.empty()) command += " --";
  for (const std::string& word : options.command) StrAppend(command, ' ', ShellQuote(word));
  return Printable(command);
}

}  // namespace fdo
