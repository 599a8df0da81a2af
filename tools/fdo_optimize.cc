#include <gflags/gflags.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/output_file.h"
#include "optimize/method.h"
#include "optimize/optimize.h"
#include "tools/command_line.h"

DEFINE_string(binary, "",
              "The program or shared library to make faster, where the build puts it. Repeatable");
DEFINE_string(train, "", "A shell command that runs it on typical work");
DEFINE_string(test, "", "A shell command to time and compare the builds with; else --train");
DEFINE_string(build, "",
              "A shell command that builds it. Not needed with CMake, Meson, Make, "
              "autotools or Cargo");
DEFINE_string(profile, "",
              "A recording to use in place of --train. Repeatable. With --check, the profile");
DEFINE_string(recorded_binary, "",
              "The binary that --profile recorded, if it is not at --binary. Repeatable");
DEFINE_string(out, "fdo", "The folder for the profiles and the script that builds with them");
DEFINE_string(
    methods, "default",
    "What to try, separated by commas: default, all, autofdo, counters, samples, inference, "
    "accurate, discriminators, probes, contexts, bolt, propeller, order");
DEFINE_uint32(passes, 1,
              "Record the optimised build and build again, up to this many times in all");
DEFINE_string(compiler, "", "gcc, clang or rustc. Detected if not given");
DEFINE_string(recorder, "auto", "hardware (perf -b), software (record_branches) or timer (perf)");
DEFINE_double(train_seconds, 8, "Repeat a shorter --train for this long");
DEFINE_double(test_seconds, 60, "Stop timing after this long, once 10 rounds are done");
DEFINE_double(precision, 1, "Stop timing when each speed-up is known to this many percent");
DEFINE_bool(cpu_time, false, "Time the CPU's work and not the clock, as suits a busy machine");
DEFINE_string(start, "", "A shell command that starts a service, and ends once that is ready");
DEFINE_string(stop, "", "A shell command that stops it again. Neither is timed");
DEFINE_string(verify, "", "A shell command whose results are compared in place of those of --test");
DEFINE_string(rate, "",
              "Measure the figure that --test prints for this pattern's (group). More is better");
DEFINE_string(latency, "", "The same, for a figure of which less is better");
DEFINE_bool(timing, true, "Time the builds. With --notiming they are only compared");
DEFINE_string(keep, "", "Leave this candidate, whatever its speed, if its results are right");
DEFINE_string(rebuild, "",
              "For build.sh: only run --build, with the objects in this folder out of date");
DEFINE_bool(check, false,
            "Only tell how much of --profile the compiler applies. Status 2: too little");
DEFINE_string(compare, "", "Only time this finished build against --binary. Repeatable");
DEFINE_bool(dry_run, false, "Print the steps, and take none");
DEFINE_bool(json, false, "Print the report as JSON");

namespace fdo {
namespace {

void ShowProgress(const std::string& text, bool passing) {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (passing && !is_terminal) return;
  std::fprintf(stderr, "%s%s%s%s", is_terminal ? "\033[K" : "",
               text.empty() ? "" : "fdo_optimize: ", Printable(text).c_str(),
               passing ? "\r" : "\n");
}

double InRange(double value, const char* flag, double least, double most) {
  const bool fits = value >= least && value <= most;
  if (!fits) Fail("--", flag, " takes a number from ", Fixed(least, 1), " to ", Fixed(most, 0));
  return value;
}

void CheckCommands(const CommandLine& command) {
  const bool compares = command.Has("compare");
  if (FLAGS_binary.empty()) Fail("no binary was named; add --binary=FILE, as the build makes it");
  if (FLAGS_out.empty()) Fail("--out is empty; name a folder");
  if (compares && command.Values("binary").size() > 1) Fail("--compare is for one --binary");
  if (compares || FLAGS_check) command.Refuse({"keep"}, "where no build is left");
  if (!FLAGS_timing) command.Refuse({"rate latency cpu_time"}, "with --notiming");
  if (FLAGS_start.empty() != FLAGS_stop.empty()) Fail("--start and --stop go together; give both");
  if (command.Has("rate") + command.Has("latency") + FLAGS_cpu_time > 1) {
    Fail("--rate, --latency and --cpu_time exclude each other; give one");
  }
  if (FLAGS_cpu_time && !FLAGS_start.empty()) {
    Fail("--cpu_time would miss the work of the service; use the clock, --rate or --latency");
  }
  if (command.Has("rebuild")) return;
  if (FLAGS_check + compares + FLAGS_dry_run > 1) {
    Fail("--check, --compare and --dry_run exclude each other; give one");
  }
  if (FLAGS_check) {
    if (command.Values("profile").size() != 1)
      Fail("--check needs one profile; add --profile=FILE");
    return;
  }
  if (FLAGS_train.empty() && !compares && !command.Has("profile")) {
    Fail("there is nothing to learn from; add --train=COMMAND, or --profile=RECORDING");
  }
  if (FLAGS_train.empty() && FLAGS_test.empty())
    Fail("there is nothing to time; add --test=COMMAND");
  if (FLAGS_train.empty() && FLAGS_passes > 1) Fail("--passes records new builds; add --train");
}

OptimizeOptions OptionsFromFlags(const CommandLine& command) {
  constexpr double kDay = 86400;
  OptimizeOptions options;
  for (const std::string& binary : command.Values("binary")) {
    for (const std::string& earlier : options.binaries) {
      if (IsSameFile(earlier, binary)) Fail(binary, ": is given twice; name it with one --binary");
    }
    options.binaries.push_back(binary);
  }
  options.build_command = FLAGS_build;
  options.folder = FLAGS_out;
  while (options.folder.size() > 1 && options.folder.ends_with('/')) options.folder.pop_back();
  if (command.Has("compiler")) options.compiler = ParseCompilerFamily(FLAGS_compiler);
  for (const std::string& list : command.Values("methods")) {
    for (const std::string_view name : Split(list, ',')) options.methods.emplace_back(Trim(name));
  }
  CheckMethodNames(options.methods);
  options.passes = static_cast<int>(InRange(FLAGS_passes, "passes", 1, 9));
  options.training = {FLAGS_train,
                      ChooseRecorder(FLAGS_recorder),
                      InRange(FLAGS_train_seconds, "train_seconds", 0, kDay),
                      command.jobs,
                      {FLAGS_start, FLAGS_stop}};
  options.recordings = command.Values("profile");
  options.recorded_binaries = command.Values("recorded_binary");
  options.race = {.command = FLAGS_test.empty() ? FLAGS_train : FLAGS_test,
                  .flag = FLAGS_test.empty() ? "--train" : "--test",
                  .seconds = InRange(FLAGS_test_seconds, "test_seconds", 0, kDay),
                  .precision = InRange(FLAGS_precision, "precision", 0, 100) / 100,
                  .cpu_time = FLAGS_cpu_time,
                  .figure = FLAGS_rate + FLAGS_latency,
                  .more_is_better = !FLAGS_rate.empty(),
                  .verify = FLAGS_verify,
                  .service = options.training.service};
  CheckFigurePattern(options.race.figure);
  options.times = FLAGS_timing;
  options.keep = FLAGS_keep;
  options.jobs = command.jobs;
  options.progress = ShowProgress;
  return options;
}

int DoJob(const CommandLine& command, const OptimizeOptions& options) {
  if (command.Has("rebuild")) {
    Rebuild(options, {"", options.binaries, FLAGS_rebuild, FLAGS_build}, FLAGS_profile);
    return 0;
  }
  const OptimizeReport report = FLAGS_check ? CheckProfile(options, FLAGS_profile)
                                : command.Has("compare")
                                    ? CompareBuilds(options, command.Values("compare"))
                                    : Optimize(options);
  ShowProgress("", true);
  WriteOutput("-", FLAGS_json ? ReportAsJson(report) : ReportAsText(report));
  return FLAGS_check && !report.candidates[0].proof->is_applied() ? 2 : 0;
}

int Main(const CommandLine& command, Diagnostics& /*diagnostics*/) {
  CheckCommands(command);
  const OptimizeOptions options = OptionsFromFlags(command);
  if (FLAGS_dry_run) {
    WriteOutput("-", DescribeSteps(options));
    return 0;
  }
  CatchInterruptions();
  try {
    return DoJob(command, options);
  } catch (const Interrupted&) {
    Fail("interrupted; ", options.binaries[0], " is as it was");
  }
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "fdo_optimize",
      .example =
          "fdo_optimize --train='./build/app big.txt' --binary=build/app\n"
          "fdo_optimize --build='cc -O2 *.c -o app' --train='./app big.txt' "
          "--binary=app",
      .about =
          "Makes a project's program faster, and proves it. It builds, records, converts, builds\n"
          "again, and compares and times the results. The best build is left at --binary.",
      .flags = {"binary",       "train",     "test",     "build",    "profile",  "recorded_binary",
                "out",          "methods",   "passes",   "compiler", "recorder", "train_seconds",
                "test_seconds", "precision", "cpu_time", "start",    "stop",     "verify",
                "rate",         "latency",   "timing",   "keep",     "check",    "compare",
                "dry_run",      "json"}};
  fdo::RunTool(tool, argc, argv, fdo::Main);
}
