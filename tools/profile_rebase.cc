#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "gcc/dialect.h"
#include "profile_writer.h"
#include "rebase/outline_file.h"
#include "rebase/outliner.h"
#include "rebase/rebase.h"
#include "report/rebase_report.h"
#include "tools/binary_flags.h"

DEFINE_string(from, "",
              "The build that was profiled (repeatable), or its outline. PROFILE.outline if not "
              "given");
DEFINE_string(to, "", "The new build, with debug info. Repeatable, for a program's libraries");
DEFINE_string(out, "", "The profile to write, or - for standard output");
DEFINE_bool(outline, false,
            "Also write OUT.outline, which can take the place of the new build in the next rebase");
DEFINE_double(min_kept, 50, "Refuse if less than this percentage of the counts can be kept");
DEFINE_string(gcc_version, "",
              "The release that will read the profile, if not the one that made the new build");
DEFINE_string(report, "", "Write JSON to this file, with every renamed and dropped function");

namespace fdo {
namespace {

bool IsOutline(const std::string& path) { return LooksLikeOutline(MappedFile(path).bytes()); }

// A debug file may be of either build, so each binary is opened as one of them all.
std::vector<Binary> OpenBuild(const std::string& flag, const CommandLine& command) {
  BinaryOptions options = BinaryOptionsFromFlags(command, "from");
  if (options.paths.size() == 1 && IsOutline(options.paths[0])) options.paths.clear();
  const size_t first = flag == "to" ? options.paths.size() : 0;
  for (const std::string& path : PathsOf(command, "to")) options.paths.push_back(path);
  std::vector<Binary> binaries;
  for (size_t i = 0; i < PathsOf(command, flag).size(); ++i)
    binaries.emplace_back(options, first + i);
  return binaries;
}

std::vector<std::string> OldPaths(const CommandLine& command) {
  if (command.Has("from")) return PathsOf(command, "from");
  const std::string beside = OutlinePathOf(command.arguments[0]);
  if (IsRegularFile(beside)) return {beside};
  Fail(beside, ": does not exist; name the build that was profiled with --from");
}

Outline OutlineOldBuild(const ProfileFile& input, const std::vector<std::string>& paths,
                        const CommandLine& command, Diagnostics& diagnostics) {
  const auto outline_path = std::ranges::find_if(paths, IsOutline);
  if (outline_path == paths.end()) {
    const std::vector<Binary> binaries = OpenBuild("from", command);
    const OutlineRequest request{input.view.profile, KeyingOf(input), nullptr, command.jobs};
    return OutlineBuild(binaries, request, diagnostics).outline;
  }
  if (paths.size() > 1) Fail(*outline_path, ": an outline covers a whole build; give --from once");
  Outline outline = ParseOutline(MappedFile(paths[0]).bytes(), paths[0]);
  if (outline.keying != KeyingOf(input)) {
    Fail(paths[0], ": is the outline of another kind of profile than ", input.view.path,
         "; use the one that was written with it");
  }
  if (IsOutlineOf(input, outline)) return outline;
  const std::string problem = StrCat(paths[0], ": was written for other contents than ",
                                     input.view.path, " has now, so it may be of another build");
  if (!command.Has("from")) Fail(problem, "; if it is of the profiled one, name it with --from");
  diagnostics.Warn(problem);
  return outline;
}

RebaseOptions OptionsFromFlags(const CommandLine& command) {
  if (command.arguments.size() != 1) Fail("give exactly one profile; see profile_rebase --help");
  if (command.Has("from") && FLAGS_from.empty()) Fail("--from needs the build that was profiled");
  if (FLAGS_to.empty()) Fail("no new build was named; name it with --to");
  if (FLAGS_out.empty()) Fail("no output was named; name the profile to write with --out");
  const bool is_percentage = FLAGS_min_kept >= 0 && FLAGS_min_kept <= 100;
  if (!is_percentage) Fail("--min_kept takes a percentage from 0 to 100");
  RebaseOptions options{.old_name = Join(OldPaths(command), ", "),
                        .least_kept_share = FLAGS_min_kept / 100,
                        .jobs = command.jobs};
  if (command.Has("gcc_version")) options.gcc_major = ParseGccMajor(FLAGS_gcc_version);
  return options;
}

void CheckPaths(const CommandLine& command) {
  std::vector<std::string> inputs = ListProfiles(command.arguments);
  inputs.push_back(OutlinePathOf(command.arguments[0]));
  CheckOutputs(command, {FLAGS_out, FLAGS_report, FLAGS_outline ? OutlineOutputOf(FLAGS_out) : ""},
               inputs);
}

int Rebase(const CommandLine& command, Diagnostics& diagnostics) {
  const RebaseOptions options = OptionsFromFlags(command);
  CheckPaths(command);
  const std::vector<Binary> after = OpenBuild("to", command);
  ProfileFile input = ReadProfile(command.arguments, diagnostics);
  diagnostics.EndPhase("read the profile");
  const Outline before = OutlineOldBuild(input, OldPaths(command), command, diagnostics);
  Rebased rebased = RebaseProfile(std::move(input), before, after, options, diagnostics);

  for (const std::string& line : RebaseSummary(rebased)) diagnostics.Note(line);
  rebased.encoding.llvm.jobs = rebased.encoding.gcov_jobs = command.jobs;
  WriteProfile(FLAGS_out, rebased.profile, rebased.encoding, diagnostics);
  diagnostics.EndPhase("write the profile");
  if (!FLAGS_report.empty()) WriteOutput(FLAGS_report, RebaseReportJson(rebased));
  if (FLAGS_outline) WriteOutlineBeside(FLAGS_out, std::move(rebased.outline), diagnostics);
  ExitWithSuccess(diagnostics);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "profile_rebase",
      .example =
          "profile_rebase --from=./old_app --to=./app --out=new.afdo app.afdo\n"
          "profile_rebase --from=app.afdo.outline --to=./app --out=new.afdo app.afdo",
      .about =
          "Moves a GCC or LLVM sample profile to a later build of its program. It follows edited\n"
          "lines and renamed functions, gives new code counts, and lists what it has to drop.",
      .flags = {"from", "to", "out", "outline", "min_kept", "gcc_version", "report", "debug_binary",
                "debug_dir", "jobs", "timings"},
      .aliases = {{"output", "out"}, {"o", "out"}},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::Rebase);
}
