#include "optimize/training.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "optimize/shell.h"
#include "record/perf_advice.h"
#include "sample_reader.h"
#include "samples/sample_tally.h"

namespace fdo {
namespace {

constexpr size_t kMostRecordings = 8;
constexpr size_t kMostEmptyRecordings = 4;
// GCC takes the code that does all but this share of the work for hot.
constexpr double kMostUnseen = 0.001;
// About a quarter of what a timer gives in a second within the binary.
constexpr double kHitsPerSecond = 1000;

// What the recordings hold of the binaries.
struct Coverage {
  Count branches = 0;
  Count seen_once = 0;
  Count hits = 0;

  // Good and Turing's estimate of the share of the work that is in branches not seen at all.
  double unseen() const { return static_cast<double>(seen_once) / static_cast<double>(branches); }

  bool IsEnough(double seconds) const {
    if (branches == 0) return static_cast<double>(hits) >= seconds * kHitsPerSecond;
    return branches >= kFewBranches && unseen() <= kMostUnseen;
  }

  std::string Describe() const {
    if (branches == 0) return Plural(hits, "sample");
    return StrCat(branches, " taken branches, which miss an estimated ", Fixed(100 * unseen(), 2),
                  "% of the work");
  }
};

Coverage CoverageOf(const std::vector<std::string>& binaries,
                    const std::vector<std::string>& recordings, int jobs) {
  Diagnostics unheard;
  ReadOptions read;
  read.paths = recordings;
  read.jobs = jobs;
  Coverage coverage;
  for (const SampleCounts& counts : ReadSamples(OpenBinaries({.paths = binaries}), read, unheard)) {
    for (const BranchCount& branch : counts.branches) {
      AddTo(coverage.branches, branch.count);
      if (branch.count == 1) ++coverage.seen_once;
    }
    for (const HitCount& hit : counts.hits) AddTo(coverage.hits, hit.count);
  }
  return coverage;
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
  // Nobody waits for a training run's answers, and a large program needs many samples.
  std::string program = ShellQuote(FindCompanion("record_branches")) + " --overhead=200";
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
    Coverage coverage;
    try {
      coverage = CoverageOf(build.binaries, recordings, options.jobs);
    } catch (const Error& error) {
      if (recordings.size() < kMostEmptyRecordings) continue;
      Fail(binary, ": --train spends no time in it; name the program or library that does the ",
           "work with --binary\n    ", error.what());
    }
    const bool is_enough = coverage.IsEnough(options.seconds);
    if (!is_enough && recordings.size() < kMostRecordings) continue;
    workspace.Say(StrCat("converting ", Plural(recordings.size(), "recording"), " with ",
                         coverage.Describe()));
    if (!is_enough) {
      workspace.Say(StrCat("warning: few samples fell in ", binary,
                           "; train on more work, or raise --train_seconds"));
    }
    return recordings;
  }
}

}  // namespace fdo
