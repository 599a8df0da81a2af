#include "tools/recording_flags.h"

#include <gflags/gflags.h>

#include <filesystem>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/output_file.h"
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
DEFINE_string(debug_binary, "", "The file with the binary's debug info, if it is not found");
DEFINE_string(debug_dir, "", "A directory to search for debug files, before /usr/lib/debug");
DEFINE_string(dwp, "", "The split DWARF package, if it is not BINARY.dwp");

namespace fdo {
namespace {

// A path on each line.
void AppendListed(const std::string& list, std::vector<std::string>& paths) {
  const MappedFile file(list);
  const size_t before = paths.size();
  LineReader lines(file.bytes(), file.path());
  while (const auto line = lines.Next()) {
    if (line->find('\0') != std::string_view::npos) lines.FailHere("is no text; leave out the @");
    paths.emplace_back(Trim(*line));
  }
  if (paths.size() == before) Fail(list, ": lists no files; put a path on each line");
}

// Unless the whole value names a file, commas or semicolons separate paths, and @FILE lists them.
std::vector<std::string> PathsOf(const CommandLine& command, const std::string& flag) {
  std::vector<std::string> paths;
  for (const std::string& value : command.Values(flag)) {
    std::error_code ignored;
    if (std::filesystem::exists(value, ignored)) {
      paths.push_back(value);
      continue;
    }
    if (value.starts_with('@')) {
      AppendListed(value.substr(1), paths);
      continue;
    }
    for (const std::string_view group : Split(value, ',')) {
      const bool is_whole = std::filesystem::exists(Trim(group), ignored);
      for (const std::string_view piece : is_whole ? std::vector{group} : Split(group, ';')) {
        if (!Trim(piece).empty()) paths.emplace_back(Trim(piece));
      }
    }
  }
  return paths;
}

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
void CheckDefaultsExist(const CommandLine& command, std::initializer_list<const char*> flags) {
  std::vector<std::string> missing;
  std::vector<std::string> defaults;
  for (const char* flag : flags) {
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

CommandLine WithArgumentsAs(const std::string& flag, CommandLine command) {
  // Values() has any that came from a --flagfile too.
  if (command.Has(flag) && !command.given.contains(flag)) {
    for (const std::string& value : command.Values(flag)) command.given.emplace(flag, value);
  }
  for (const std::string& argument : command.arguments) command.given.emplace(flag, argument);
  return command;
}

BinaryOptions BinaryOptionsFromFlags(const CommandLine& command) {
  CheckDefaultsExist(command, {"binary"});
  BinaryOptions options;
  options.paths = PathsOf(command, "binary");
  options.debug_binaries = PathsOf(command, "debug_binary");
  const std::vector<std::string> first = PathsOf(command, "debug_dir");
  options.debug_directories.insert(options.debug_directories.begin(), first.begin(), first.end());
  options.dwp = FLAGS_dwp;
  return options;
}

ReadOptions ReadOptionsFromFlags(const CommandLine& command) {
  CheckProfiler();
  std::string unsymbolized;
  gflags::GetCommandLineOption("unsymbolized_profile", &unsymbolized);
  if (unsymbolized.empty()) CheckDefaultsExist(command, {"binary", "profile"});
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

void CheckOutputAgainstFlags(const std::string& output, const CommandLine& command) {
  for (const char* flag : {"binary", "debug_binary", "profile"}) {
    CheckOutput(output, PathsOf(command, flag));
    for (const std::string& value : command.Values(flag)) {
      if (value.starts_with('@')) CheckOutput(output, {value.substr(1)});
    }
  }
  CheckOutput(output, command.Values("flagfile"));
  CheckOutputIsNoRecording(output, PathsOf(command, "profile"));
}

}  // namespace fdo
