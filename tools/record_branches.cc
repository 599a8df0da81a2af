#include <gflags/gflags.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "base/error.h"
#include "record/recorder.h"
#include "tools/command_line.h"

DEFINE_string(out, "perf.data", "The recording to write");
DEFINE_string(pid, "",
              "Record these running processes and their descendants, and run no command. Separate "
              "the ids with commas");
DEFINE_string(cgroup, "", "Record every process of this control group, such as a systemd service");
DEFINE_double(delay, 0, "Seconds to wait before recording, to skip a warm-up");
DEFINE_double(duration, 0, "Seconds to record for. By default, until the program ends");
DEFINE_double(switch_output, 0,
              "Write a separate recording every so many seconds, named after --out and the time");
DEFINE_double(overhead, 0,
              "The most time that the program may lose, in percent. By default 2 for a running "
              "process. For a command it is 40, and ever less after 1,000 samples");
DEFINE_double(max_pause, 0,
              "The longest that a thread may be stopped, in milliseconds. By default 1 for a "
              "running process, and 4 for a command");
DEFINE_bool(allow_eintr, false,
            "Sample a main thread even where a signal during its pause could make another "
            "thread's wait fail with EINTR or last longer");
DEFINE_bool(call_graph, false,
            "Add call chains, for context profiles. Build with -fno-omit-frame-pointer");
DEFINE_bool(every_branch, false,
            "Record each taken branch once instead of sampling. For small runs: it is slow, and "
            "writes 24 bytes a branch");

namespace fdo {
namespace {

std::optional<double> Within(const CommandLine& command, const std::string& flag, double value,
                             double least, double most, std::string_view what) {
  if (!command.Has(flag)) return std::nullopt;
  if (std::isnan(value) || value < least || value > most)
    Fail("--", flag, " is out of range; give ", what);
  return value;
}

std::optional<std::chrono::nanoseconds> Nanoseconds(std::optional<double> value, double unit) {
  if (!value) return std::nullopt;
  return std::chrono::nanoseconds(static_cast<int64_t>(*value * unit));
}

std::vector<int> ProcessIds(const CommandLine& command) {
  std::vector<int> pids;
  for (const std::string& list : command.Values("pid")) {
    // As pgrep and pidof print them, too.
    std::string spaced = list;
    std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '\n'; }, ' ');
    std::string_view rest = spaced;
    std::string_view word = TakeWord(rest);
    do {
      const uint64_t pid = ParseDecimal(word).value_or(0);
      if (pid == 0 || pid > INT_MAX)
        Fail("--pid takes process ids, such as 12,34, not ", Quote(list));
      pids.push_back(static_cast<int>(pid));
    } while (!(word = TakeWord(rest)).empty());
  }
  return pids;
}

void CheckChoices(const CommandLine& command) {
  const int targets = !command.arguments.empty() + command.Has("pid") + !FLAGS_cgroup.empty();
  if (targets == 0) {
    Fail("no program to run; name it after --, with its arguments, or give --pid or --cgroup");
  }
  if (targets > 1) Fail("give only one of a command, --pid and --cgroup; --duration sets the time");
  for (const char* flag : {"overhead", "max_pause", "pid", "cgroup", "delay", "duration",
                           "switch_output", "allow_eintr"}) {
    if (FLAGS_every_branch && command.Has(flag)) {
      Fail("--every_branch does not sample; leave out it or --", flag);
    }
  }
}

int Record(const CommandLine& command, Diagnostics& diagnostics) {
  CheckChoices(command);
  const auto seconds = [&](const std::string& flag, double value, double least) {
    const std::string what = StrCat("seconds, from ", Fixed(least, least == 0 ? 0 : 2));
    return Nanoseconds(Within(command, flag, value, least, 1e9, what), 1e9);
  };
  const std::optional<double> percent =
      Within(command, "overhead", FLAGS_overhead, 0.1, 1000, "a percentage from 0.1 to 1000");
  const std::optional<double> milliseconds =
      Within(command, "max_pause", FLAGS_max_pause, 0.2, 1000, "milliseconds, from 0.2 to 1000");
  RecordBranches({.command = command.arguments,
                  .output = FLAGS_out,
                  .call_graph = FLAGS_call_graph,
                  .every_branch = FLAGS_every_branch,
                  .overhead = percent ? std::optional(*percent / 100) : std::nullopt,
                  .pids = ProcessIds(command),
                  .cgroup = FLAGS_cgroup,
                  .max_pause = Nanoseconds(milliseconds, 1e6),
                  .delay = seconds("delay", FLAGS_delay, 0).value_or(std::chrono::seconds(0)),
                  .duration = seconds("duration", FLAGS_duration, 0.01),
                  .switch_output = seconds("switch_output", FLAGS_switch_output, 0.1),
                  .allow_eintr = FLAGS_allow_eintr},
                 diagnostics);
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "record_branches",
      .example =
          "record_branches --out=perf.data -- ./app input.txt\n"
          "record_branches --out=perf.data --pid=1234 --duration=60",
      .about =
          "Records a program's branches with no branch hardware. It runs an unmodified x86-64\n"
          "program, or attaches to a running one, follows its threads and children, and writes an\n"
          "ordinary perf.data with branch stacks. It exits as a program that it started did.",
      .flags = {"out", "pid", "cgroup", "delay", "duration", "switch_output", "overhead",
                "max_pause", "allow_eintr", "call_graph", "every_branch"},
      .aliases = {{"o", "out"}, {"output", "out"}, {"g", "call_graph"}, {"p", "pid"}},
      .takes_arguments = true,
      .arguments_are_a_command = true};
  fdo::RunTool(tool, argc, argv, fdo::Record);
}
