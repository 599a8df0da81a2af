#include <gflags/gflags.h>

#include "base/error.h"
#include "base/output_file.h"
#include "model/merge.h"
#include "perf/open_recording.h"
#include "rebase/build_match.h"
#include "rebase/outline_file.h"
#include "report/profile_html.h"
#include "report/recording_report.h"
#include "tools/binary_flags.h"

DEFINE_string(function, "",
              "Show the counts of the functions whose mangled or demangled name has a match for "
              "this regular expression");
DEFINE_uint32(top, 20, "How many functions to list; 0 is all, as is the default with --json");
DEFINE_bool(demangle, true, "Print C++ and Rust names as in the source");
DEFINE_bool(json, false, "Print JSON");
DEFINE_string(html, "", "Write a web page to this file. With --binary it has source lines");
DEFINE_string(out, "-", "Where to write the text or JSON");
DEFINE_string(binary, "", "Say how much of the profile matches this build. Repeatable");
DEFINE_double(fail_under, 0, "Exit with status 2 if less than this percentage matches the build");
DEFINE_string(source_dir, "", "Where the sources are, if they have moved. Repeatable");

namespace fdo {
namespace {

void ShowRecording(MappedFile file, const CommandLine& command, Diagnostics& diagnostics) {
  command.Refuse(AllBut("json out"), "on " + file.path() + ", which is a recording and no profile");
  const auto recording = OpenRecording(std::move(file), command.jobs, diagnostics);
  const RecordingReport report = ReportRecording(*recording, command.jobs);
  WriteOutput(FLAGS_out, FLAGS_json ? RecordingReportJson(report) : RecordingReportText(report));
}

void WritePage(const ProfileReport& report, const CommandLine& command, Diagnostics& diagnostics) {
  SourceExcerpts sources(command.Values("source_dir"));
  const std::string page = ProfileReportHtml(report, sources);
  for (const std::string& output : {FLAGS_out, FLAGS_html})
    CheckOutput(output, sources.FilesRead());
  WriteOutput(FLAGS_html, page);
  sources.NoteMissing(diagnostics);
  diagnostics.Note(
      "wrote ", FLAGS_html,
      report.match || report.view.keys != KeyKind::kLines ? "" : "; add --binary for source lines");
}

int Gate(const BuildMatch& match, const ProfileView& view, Diagnostics& diagnostics) {
  if (match.Passes(FLAGS_fail_under)) return 0;
  diagnostics.Note(view.path, ": ", Percent(match.matching, match.counts), " of its counts match ",
                   match.binary,
                   ", less than --fail_under asks; run profile_rebase, or record again");
  return 2;
}

int ShowProfile(ProfileFile profile, const CommandLine& command, Diagnostics& diagnostics) {
  DropFiles(profile.view.profile);
  const ProfileView& view = profile.view;
  ProfileReport report = ReportProfile(view);
  diagnostics.EndPhase("read the profile");
  if (command.Has("function")) {
    report.details = FindFunctions(view.profile, PartOfNamePattern(FLAGS_function, "--function"));
    if (report.details->empty()) {
      Fail(view.path, ": no function matches ", Quote(FLAGS_function),
           view.profile.traits.md5_names ? ", as its names are MD5 hashes" : "",
           "; list the names with --top=0");
    }
  }
  if (!FLAGS_binary.empty()) {
    report.match = MatchBuild(profile, OpenBinaries(command), command.jobs, diagnostics);
  }
  if (!FLAGS_html.empty()) WritePage(report, command, diagnostics);
  if (FLAGS_json || FLAGS_html.empty() || report.details || command.Has("out")) {
    OutputFile out(FLAGS_out);
    const auto write = [&](std::string_view text) { out.Append(text); };
    if (FLAGS_json) {
      WriteProfileReportJson(report, command.Has("top") ? FLAGS_top : 0, write);
    } else {
      WriteProfileReportText(report, FLAGS_top, FLAGS_demangle, write);
    }
    out.Commit();
  }
  diagnostics.EndPhase("write the report");
  return report.match ? Gate(*report.match, view, diagnostics) : 0;
}

int Show(const CommandLine& command, Diagnostics& diagnostics) {
  if (command.arguments.size() != 1) {
    Fail("give exactly one profile or recording; see profile_show --help");
  }
  const std::string& path = command.arguments[0];
  if (command.Has("html") && FLAGS_html.empty()) Fail("--html needs the name of the page to write");
  if (command.Has("fail_under") && FLAGS_binary.empty()) {
    Fail("--fail_under needs the build to check; name it with --binary");
  }
  const bool is_percentage = FLAGS_fail_under >= 0 && FLAGS_fail_under <= 100;
  if (!is_percentage) Fail("--fail_under takes a percentage from 0 to 100");
  std::vector<std::string> inputs = ListProfiles({path});
  inputs.push_back(OutlinePathOf(path));
  const bool only_page = !command.Has("out") && !FLAGS_json && !command.Has("function");
  if (FLAGS_binary.empty()) command.Refuse({"debug_* dwp source_dir"}, "without --binary");
  if (FLAGS_html.empty()) command.Refuse({"source_dir"}, "without --html");
  if (only_page && !FLAGS_html.empty()) command.Refuse({"top demangle"}, "on the page");
  if (FLAGS_json) command.Refuse({"demangle"}, "with --json, which has both spellings");
  if (command.Has("function") && !FLAGS_json && FLAGS_binary.empty()) {
    command.Refuse({"top"}, "with --function");
  }
  CheckOutputs(command, {only_page ? "" : FLAGS_out, FLAGS_html}, inputs);
  if (IsDirectory(RecordingFile(path))) {
    return ShowProfile(ReadProfile({path}, diagnostics), command, diagnostics);
  }
  for (const std::string& output : {FLAGS_out, FLAGS_html}) {
    CheckOutputIsNoRecording(output, {RecordingFile(path)});
  }
  MappedFile file(RecordingFile(path));
  if (!DetectProfileFormat(file.bytes()) && LooksLikeRecording(file.bytes())) {
    ShowRecording(std::move(file), command, diagnostics);
    return 0;
  }
  return ShowProfile(ReadProfileFile(std::move(file), diagnostics), command, diagnostics);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "profile_show",
      .example =
          "profile_show app.afdo\n"
          "profile_show --binary=./app --html=app.html app.afdo\n"
          "profile_show perf.data",
      .about =
          "Shows what a profile or a recording holds. It reads GCC, LLVM and BOLT profiles, and\n"
          "says of a recording whether it will make a good profile.",
      .flags = {"function", "top", "demangle", "json", "html", "out", "binary", "fail_under",
                "source_dir", "debug_binary", "debug_dir", "dwp", "jobs", "timings"},
      .aliases = {{"topn", "top"}, {"output", "out"}, {"o", "out"}},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::Show);
}
