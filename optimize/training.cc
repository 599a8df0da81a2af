#include "optimize/training.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "optimize/shell.h"
#include "record/perf_advice.h"
#include "sample_reader.h"

namespace fdo {
namespace {

constexpr int kMostRecordings = 4;
// About a quarter of what a second within the binary gives.
constexpr double kBranchesPerSecond = 50'000;
constexpr double kHitsPerSecond = 1000;

// The samples within the binaries, as the seconds of training that they are worth.
double SecondsCovered(const std::vector<std::string>& binaries,
                      const std::vector<std::string>& recordings, int jobs) {
  BinaryOptions options;
  options.paths = binaries;
  ReadOptions read;
  read.paths = recordings;
  read.jobs = jobs;
  Diagnostics unheard;
  double seconds = 0;
  for (const SampleCounts& counts : ReadSamples(OpenBinaries(options), read, unheard)) {
    for (const BranchCount& branch : counts.branches) seconds += branch.count / kBranchesPerSecond;
    for (const HitCount& hit : counts.hits) seconds += hit.count / kHitsPerSecond;
  }
  return seconds;
}

// Stops after a run that fails, or that ends past the time. The first needs no timing beforehand,
// which matters where one run takes long.
std::string Repeated(const TrainingOptions& options) {
  const ServiceCommands& service = options.service;
  std::string start;
  if (!service.start.empty()) {
    start = StrCat("sh -c ", ShellQuote(service.start), " || exit; trap ",
                   ShellQuote("sh -c " + ShellQuote(service.stop)), " EXIT; trap 'exit 1' TERM; ");
  }
  return StrCat(start, "end=$(($(date +%s%N) / 1000000 + ", std::lround(options.seconds * 1000),
                ")); ", "while sh -c ", ShellQuote(options.command), " || exit; ",
                "[ $(($(date +%s%N) / 1000000)) -lt $end ]; do :; done");
}

}  // namespace

Recorder ChooseRecorder(std::string_view name) {
  if (name == "hardware") return Recorder::kHardware;
  if (name == "software") return Recorder::kSoftware;
  if (name == "timer") return Recorder::kTimer;
  if (name != "auto") Fail("--recorder takes auto, hardware, software or timer, not ", Quote(name));
  if (HasBranchHardware() && !FindProgram({"perf"}).empty()) return Recorder::kHardware;
#ifdef __x86_64__
  return Recorder::kSoftware;
#else
  return Recorder::kTimer;
#endif
}

std::string RecordCommand(Recorder recorder, bool call_chains, const std::string& output) {
  std::string program = ShellQuote(FindCompanion("record_branches"));
  if (recorder == Recorder::kHardware) program = "perf record -N -b -e cycles:u";
  if (recorder == Recorder::kTimer) program = "perf record -N -e cpu-clock:u";
  return StrCat(program, call_chains ? " -g" : "", " -o ", ShellQuote(output), " --");
}

std::vector<std::string> Train(Workspace& workspace, const Build& build, bool call_chains,
                               const TrainingOptions& options) {
  const std::string& binary = workspace.project().binaries[0];
  const std::string log = workspace.Path("record.log");
  std::vector<std::string> recordings;
  while (true) {
    workspace.Say(recordings.empty() ? "recording --train" : "recording more, for more samples");
    build.files.Install();
    recordings.push_back(workspace.NewPath("recording"));
    const Outcome outcome =
        RunShell(StrCat("exec ", RecordCommand(options.recorder, call_chains, recordings.back()),
                        " sh -c ", ShellQuote(Repeated(options))),
                 {log, "/dev/null"});
    if (!outcome.failure.empty())
      Fail("recording --train failed (", outcome.failure, ')', LogTail(log));
    const bool is_last = recordings.size() == kMostRecordings;
    try {
      if (SecondsCovered(build.binaries, recordings, options.jobs) >= options.seconds) break;
    } catch (const Error& error) {
      if (!is_last) continue;
      Fail(binary, ": --train spends no time in it; name the program or library that does the ",
           "work with --binary\n    ", error.what());
    }
    if (is_last) {
      workspace.Say(StrCat("warning: few samples fell in ", binary,
                           "; train on more work, or raise --train_seconds"));
      break;
    }
  }
  return recordings;
}

}  // namespace fdo
