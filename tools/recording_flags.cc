#include "tools/recording_flags.h"

#include <gflags/gflags.h>

#include <filesystem>

#include "base/error.h"
#include "perf/open_recording.h"

DEFINE_string(binary, "a.out", "The program, library or kernel that was recorded. Repeatable");
DEFINE_string(profile, "perf.data",
              "A recording, a directory of them, or - for standard input. Repeatable");
DEFINE_string(profiler, "perf", "perf, perf_spe or text. Each input's kind is detected anyway");
DEFINE_bool(use_lbr, false,
            "true: insist on branch stacks. false: use plain samples. Detected if not given");
DEFINE_string(event, "", "The event to use, when a recording has several");
DEFINE_string(pid, "", "Use only these processes, separated by commas");
DEFINE_string(profiled_binary_name, "", "The name that the binary had when it was recorded");
DEFINE_bool(ignore_build_id, false, "Match the binary by name, even if its build id differs");

namespace fdo {
namespace {

std::vector<uint32_t> PidsOf(const CommandLine& command) {
  std::vector<uint32_t> pids;
  for (const std::string& value : command.Values("pid")) {
    for (const std::string_view piece : Split(value, ',')) {
      const std::optional<uint64_t> pid = ParseDecimal(Trim(piece));
      if (!pid || *pid > UINT32_MAX) Fail("--pid takes process numbers, not ", Quote(piece));
      pids.push_back(*pid);
    }
  }
  return pids;
}

// The user never gave the name that is missing, so it would explain nothing on its own.
void CheckDefaultsExist(const CommandLine& command) {
  std::vector<std::string> missing;
  std::vector<std::string> defaults;
  for (const char* flag : {"binary", "profile"}) {
    std::error_code ignored;
    if (command.Has(flag) || std::filesystem::exists(command.Values(flag)[0], ignored)) continue;
    missing.push_back(StrCat("--", flag, "=FILE"));
    defaults.push_back(command.Values(flag)[0]);
  }
  if (missing.empty()) return;
  Fail("cannot open the default ", Join(defaults, " and "), "; add ", Join(missing, " and "));
}

void CheckProfiler() {
  if (FLAGS_profiler != "perf" && FLAGS_profiler != "perf_spe" && FLAGS_profiler != "text") {
    Fail("--profiler takes perf, perf_spe or text, not ", Quote(FLAGS_profiler));
  }
}

}  // namespace

std::vector<std::string> WithRecordingFlags(const std::vector<std::string>& own) {
  std::vector<std::string> flags = {"binary", "profile"};
  flags.insert(flags.end(), own.begin(), own.end());
  flags.insert(flags.end(), {"use_lbr", "event", "pid", "profiled_binary_name", "ignore_build_id",
                             "debug_binary", "debug_dir", "dwp", "jobs", "timings"});
  return flags;
}

FlagSet AllButRecordingFlagsAnd(const std::string& own) {
  return AllBut(Join(WithRecordingFlags({"profiler", own}), " "));
}

CommandLine WithArgumentsAs(const std::string& flag, CommandLine command) {
  for (const std::string& argument : command.arguments) command.given.emplace(flag, argument);
  return command;
}

ReadOptions ReadOptionsFromFlags(const CommandLine& command) {
  CheckProfiler();
  if (!command.Has("unsymbolized_profile")) CheckDefaultsExist(command);
  ReadOptions options;
  options.paths = PathsOf(command, "profile");
  if (command.Has("use_lbr")) options.use_branches = FLAGS_use_lbr;
  options.event = FLAGS_event;
  options.pids = PidsOf(command);
  options.profiled_binary_name = FLAGS_profiled_binary_name;
  options.ignore_build_id = FLAGS_ignore_build_id;
  options.jobs = command.jobs;
  return options;
}

void CheckOutputsAgainstFlags(const std::vector<std::string>& outputs, const CommandLine& command) {
  CheckOutputs(command, outputs);
  for (const std::string& path : outputs)
    CheckOutputIsNoRecording(path, PathsOf(command, "profile"));
}

}  // namespace fdo
