#include "optimize/training.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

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

std::string SoftwareRecorder() {
  const auto beside =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("record_branches");
  return IsRegularFile(beside) ? ShellQuote(beside.native()) : "record_branches";
}

// The samples within `binary`, as the seconds of training that they are worth.
double SecondsCovered(const std::string& binary, const std::vector<std::string>& recordings,
                      int jobs) {
  BinaryOptions options;
  options.paths = {binary};
  ReadOptions read;
  read.paths = recordings;
  read.jobs = jobs;
  Diagnostics unheard;
  const SampleCounts counts = ReadSamples(OpenBinaries(options), read, unheard)[0];
  double seconds = 0;
  for (const BranchCount& branch : counts.branches) seconds += branch.count / kBranchesPerSecond;
  for (const HitCount& hit : counts.hits) seconds += hit.count / kHitsPerSecond;
  return seconds;
}

// Stops after a run that fails, or that ends past the time. The first needs no timing beforehand,
// which matters where one run takes long.
std::string Repeated(const TrainingOptions& options) {
  return StrCat("end=$(($(date +%s%N) / 1000000 + ", std::lround(options.seconds * 1000), ")); ",
                "while sh -c ", ShellQuote(options.command), " || exit; ",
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
  std::string program = SoftwareRecorder();
  if (recorder == Recorder::kHardware) program = "perf record -N -b -e cycles:u";
  if (recorder == Recorder::kTimer) program = "perf record -N -e cpu-clock:u";
  return StrCat(program, call_chains ? " -g" : "", " -o ", ShellQuote(output), " --");
}

std::vector<std::string> Train(Workspace& workspace, const Build& build, bool call_chains,
                               const TrainingOptions& options) {
  const std::string loop = " sh -c " + ShellQuote(Repeated(options));
  const std::string folder = workspace.StepFolder(
      "record", StrCat(build.binary, RecordCommand(options.recorder, call_chains, ""), loop));
  std::vector<std::string> recordings;
  while (true) {
    const std::string path = StrCat(folder, '/', recordings.size() + 1, ".data");
    if (IsRegularFile(path)) {
      workspace.Say("reusing a recording");
    } else {
      workspace.Say(recordings.empty() ? "recording --train" : "recording more, for more samples");
      workspace.Install(build.binary);
      const std::string log = folder + ".log";
      const Outcome outcome = RunShell(
          StrCat("exec ", RecordCommand(options.recorder, call_chains, path + ".new"), loop),
          {log, "/dev/null"});
      if (!outcome.failure.empty()) {
        Fail("recording --train failed (", outcome.failure, "); the end of ", log, " follows",
             LogTail(log));
      }
      std::filesystem::rename(path + ".new", path);
    }
    recordings.push_back(path);
    const bool is_last = recordings.size() == kMostRecordings;
    try {
      if (SecondsCovered(build.binary, recordings, options.jobs) >= options.seconds) break;
    } catch (const Error& error) {
      if (!is_last) continue;
      std::filesystem::remove_all(folder);
      Fail(workspace.project().binary, ": --train spends no time in it; name the program or ",
           "library that does the work with --binary\n    ", error.what());
    }
    if (is_last) {
      workspace.Say(StrCat("warning: few samples fell in ", workspace.project().binary,
                           "; train on more work, or raise --train_seconds"));
      break;
    }
  }
  return recordings;
}

}  // namespace fdo
