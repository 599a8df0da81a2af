#include <gflags/gflags.h>

#include "base/error.h"
#include "base/output_file.h"
#include "model/merge.h"
#include "model/versions.h"
#include "rebase/build_match.h"
#include "rebase/outline_file.h"
#include "report/comparison_report.h"
#include "report/profile_html.h"
#include "tools/binary_flags.h"

DEFINE_bool(compare_function, false,
            "First list the functions that moved most, with their share in each profile");
DEFINE_uint32(top, 20, "How many functions to list; 0 is all, as is the default with --json");
DEFINE_bool(locations, false, "Print the overlap of the lines, probes or branches instead");
DEFINE_bool(flatten, false,
            "Count inlined code for the function it came from, to compare different builds");
DEFINE_bool(demangle, true, "Print C++ and Rust names as in the source");
DEFINE_bool(json, false, "Print JSON, with both overlaps and the functions");
DEFINE_string(html, "", "Also write a web page of what got hotter and colder to this file");
DEFINE_string(binary, "", "The second profile's build, which gives the page source lines");
DEFINE_string(source_dir, "", "Where the sources are, if they have moved. Repeatable");
DEFINE_string(out, "-", "Where to write the result");

namespace fdo {
namespace {

int Diff(const CommandLine& command, Diagnostics& diagnostics) {
  const std::vector<std::string>& paths = command.arguments;
  if (paths.size() != 2) Fail("give exactly two profiles; see profile_diff --help");
  if ((command.Has("html") || command.Has("binary")) && FLAGS_html.empty()) {
    Fail("name the page to write with --html=FILE");
  }
  if (FLAGS_binary.empty()) command.Refuse({"debug_* dwp source_dir"}, "without --binary");
  if (FLAGS_json) {
    command.Refuse({"compare_function demangle"}, "with --json");
  } else if (!FLAGS_compare_function) {
    command.Refuse({"top demangle"}, "without --compare_function");
  }
  // The page takes the place of the text on standard output.
  const std::vector outputs = {FLAGS_out == "-" && IsWrittenInPlace(FLAGS_html) ? "" : FLAGS_out,
                               FLAGS_html};
  std::vector<std::string> inputs = ListProfiles(paths);
  inputs.insert(inputs.end(), {OutlinePathOf(paths[0]), OutlinePathOf(paths[1])});
  CheckOutputs(command, outputs, inputs);
  ProfileFile first = ReadProfile({paths[0]}, diagnostics);
  ProfileFile second = ReadProfile({paths[1]}, diagnostics);
  for (ProfileFile* each : {&first, &second}) DropFiles(each->view.profile);
  std::optional<BuildMatch> match;
  if (!FLAGS_binary.empty()) {
    match = MatchBuild(second, OpenBinaries(command), command.jobs, diagnostics);
  }
  const Comparison comparison =
      CompareProfiles(std::move(first.view), std::move(second.view), FLAGS_flatten, diagnostics);
  const std::optional<double>& locations = comparison.location_overlap;
  if (FLAGS_locations && !locations) {
    Fail(paths[0], " and ", paths[1], " are keyed differently; leave out --locations");
  }
  WarnOfMismatches(comparison.mismatched, "checksum", "their locations do not overlap",
                   diagnostics);
  if (!FLAGS_html.empty()) {
    SourceExcerpts sources(command.Values("source_dir"));
    const std::string page = ComparisonHtml(comparison, match, sources);
    CheckOutputs(outputs, sources.FilesRead());
    WriteOutput(FLAGS_html, page);
    sources.NoteMissing(diagnostics);
    if (FLAGS_html == "-" && FLAGS_out == "-") return 0;
    diagnostics.Note("wrote ", FLAGS_html);
  }
  if (FLAGS_json) {
    WriteOutput(FLAGS_out, ComparisonJson(comparison, command.Has("top") ? FLAGS_top : 0));
    return 0;
  }
  WriteOutput(
      FLAGS_out,
      StrCat(
          FLAGS_compare_function ? MovedFunctionsText(comparison, FLAGS_top, FLAGS_demangle) : "",
          Fixed(FLAGS_locations ? *locations : comparison.function_overlap, 4), '\n'));
  if (locations) {
    diagnostics.Note("functions overlap by ", Fixed(100 * comparison.function_overlap, 1),
                     "% and locations by ", Fixed(100 * *locations, 1), '%');
  }
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "profile_diff",
      .example = "profile_diff --compare_function last-week.afdo today.afdo",
      .about =
          "Prints how much two profiles overlap. The result is 1 if every function has the same\n"
          "share in both, and 0 if they have none in common. The formats may differ.",
      .flags = {"compare_function", "top", "locations", "flatten", "demangle", "json", "html",
                "binary", "source_dir", "debug_binary", "debug_dir", "dwp", "out"},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::Diff);
}
