#include "record/recorder.h"

#include <ctime>

#include "base/error.h"
#include "base/output_file.h"
#include "record/exact/every_branch.h"
#include "record/perf_advice.h"
#include "record/process/program.h"
#include "record/process/service.h"
#include "record/sampling/sampler.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

void CheckOptions(const RecordOptions& options) {
  if (options.output == "-" || options.output == "/dev/stdout") {
    Fail("standard output belongs to the program; name a file with --out");
  }
  std::vector<std::string> inputs = options.command;
  for (const int pid : options.pids) inputs.push_back(StrCat("/proc/", pid, "/exe"));
  CheckOutput(options.output + (options.switch_output ? ".0" : ""), inputs);
  if (!options.every_branch && access("/proc/thread-self/children", R_OK) != 0) {
    Fail("/proc does not list child processes here (CONFIG_PROC_CHILDREN); mount it, or use: ",
         PerfCommand(options));
  }
}

// A service must hardly notice. A command that we start may be short, and needs its samples soon.
SamplingPolicy PolicyFor(const RecordOptions& options) {
  const bool attaches = options.command.empty();
  // Beyond the larger number, a recording has no room for more stacks.
  const int plenty = !options.overhead ? 1000 : options.switch_output ? 0 : 3000;
  return {.overhead = options.overhead.value_or(attaches ? 0.02 : 0.4),
          .plenty = attaches ? 0 : plenty,
          .max_pause = options.max_pause.value_or(attaches ? 1ms : 4ms),
          .allows_eintr = options.allow_eintr};
}

// As perf names its periods, but in UTC, so that the names sort by time all year.
std::string NameOfPeriod(const std::string& output) {
  const auto now = std::chrono::system_clock::now();
  const time_t seconds = std::chrono::system_clock::to_time_t(now);
  tm parts{};
  char stamp[32];
  strftime(stamp, sizeof stamp, "%Y%m%d%H%M%S", gmtime_r(&seconds, &parts));
  const int64_t hundredths = now.time_since_epoch() / 10ms % 100;
  return StrCat(output, '.', stamp, hundredths / 10, hundredths % 10);
}

void NoteWritten(const BranchLog& log, Diagnostics& diagnostics) {
  diagnostics.Note("wrote ", Plural(log.stacks(), "branch stack"), " to ", log.path());
}

// `log` is empty if each period gets its own.
void SampleWindow(Target& target, const RecordOptions& options, std::optional<BranchLog>& log,
                  Diagnostics& diagnostics) {
  target.Idle(Clock::now() + options.delay);
  Clock::time_point period_end = Clock::now();
  const Clock::time_point end =
      options.duration ? period_end + *options.duration : Clock::time_point::max();
  Sampler sampler(target, PolicyFor(options));
  do {
    if (options.switch_output) {
      log.emplace(NameOfPeriod(options.output), options.command, options.call_graph);
      // After a suspension, the periods that were missed are not made up for.
      if (Clock::now() > period_end + *options.switch_output / 2) period_end = Clock::now();
    }
    period_end = options.switch_output ? std::min(period_end + *options.switch_output, end) : end;
    if (sampler.Record(period_end, *log, options.switch_output.has_value(), diagnostics)) {
      NoteWritten(*log, diagnostics);
    } else if (!target.abandoned()) {
      diagnostics.Note("no samples, so ", log->path(), " is not written");
    }
    diagnostics.Flush();
  } while (period_end < end && !target.over());
}

void RecordCommand(Front& front, const RecordOptions& options, std::optional<BranchLog>& log,
                   Diagnostics& diagnostics) {
  Program program(front, options.command, PerfCommand(options));
  try {
    if (options.every_branch) {
      RecordEveryBranch(program, *log, diagnostics);
      if (!program.abandoned()) log->Finish();
      NoteWritten(*log, diagnostics);
    } else {
      program.Start();
      SampleWindow(program, options, log, diagnostics);
    }
  } catch (const std::exception&) {
    program.WaitForEnd();
    throw;
  }
  if (program.abandoned()) Fail("killed, so there is no recording; the program runs on by itself");
  program.WaitForEnd();
}

void RecordService(Front& front, const RecordOptions& options, std::optional<BranchLog>& log,
                   Diagnostics& diagnostics) {
  Service service(front, options.pids, options.cgroup, PerfCommand(options));
  SampleWindow(service, options, log, diagnostics);
  if (service.abandoned()) Fail("killed, so there is no recording; the program runs on by itself");
}

}  // namespace

void RecordBranches(const RecordOptions& options, Diagnostics& diagnostics) {
  CheckOptions(options);
  std::optional<BranchLog> log;
  if (!options.switch_output) log.emplace(options.output, options.command, options.call_graph);
  diagnostics.Flush();  // Or both processes would print what is there.
  Front front;
  (options.command.empty() ? RecordService : RecordCommand)(front, options, log, diagnostics);
  if (HasBranchHardware()) {
    diagnostics.Note("this machine has branch hardware, which is cheaper: ", PerfCommand(options));
  }
}

}  // namespace fdo
