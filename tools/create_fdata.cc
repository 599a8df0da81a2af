#include <gflags/gflags.h>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_bolt.h"
#include "tools/recording_flags.h"

DEFINE_string(out, "", "The profile to write, or - for standard output");
DEFINE_string(
    format, "fdata",
    "fdata; yaml, which BOLT can match to a changed binary; or preagg, its pre-aggregated form");
DEFINE_bool(nl, false, "perf2bolt's name for --use_lbr=false");
DEFINE_bool(spe, false, "Not needed, as a recording of Arm SPE is detected");
DEFINE_string(w, "", "Also write the profile as YAML to this file");

namespace fdo {
namespace {

BoltFormat FormatFromFlags(const CommandLine& command) {
  if (FLAGS_format == "fdata")
    return command.Has("w") ? BoltFormat::kFdataAndYaml : BoltFormat::kFdata;
  command.Refuse({"w"}, "with --format=" + FLAGS_format);
  if (FLAGS_format == "preagg") return BoltFormat::kPreaggregated;
  if (FLAGS_format == "yaml") return BoltFormat::kYaml;
  Fail("--format takes fdata, yaml or preagg, not ", Quote(FLAGS_format));
}

int CreateFdata(const CommandLine& given, Diagnostics& diagnostics) {
  const CommandLine command = WithArgumentsAs("binary", given);  // As perf2bolt takes it.
  const BoltFormat format = FormatFromFlags(command);
  if (FLAGS_out.empty()) Fail("no output was named; add --out=FILE");
  CheckOutputsAgainstFlags({FLAGS_out, FLAGS_w}, command);
  command.WarnOf({"dwp"}, "here, as no debug info is read");
  ReadOptions options = ReadOptionsFromFlags(command);
  if (FLAGS_nl) {
    if (options.use_branches == true) Fail("-nl and --use_lbr contradict each other; give one");
    options.use_branches = false;
  }

  const BoltProfileText profile = CreateBoltProfile(
      OpenOneBinary(command, "a BOLT profile is for one binary"), options, format, diagnostics);
  OutputFile out(FLAGS_out);
  out.Append(profile.text);
  if (command.Has("w")) WriteOutput(FLAGS_w, profile.yaml);
  out.Commit();
  diagnostics.Note("wrote ", profile.contents, " to ", FLAGS_out);
  diagnostics.EndPhase("write the profile");
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "create_fdata",
      .example =
          "create_fdata --binary=./app --profile=perf.data --out=app.fdata\n"
          "llvm-bolt ./app -o app.bolt --data=app.fdata --reorder-blocks=ext-tsp",
      .about =
          "Converts perf recordings into a profile for llvm-bolt. It needs symbols but no debug\n"
          "info. A binary from 'llvm-bolt --enable-bat' gives a profile for the original binary.\n"
          "perf2bolt's form works too: create_fdata BINARY -p RECORDING -o OUT [-nl]",
      .flags = fdo::WithRecordingFlags({"out", "format"}),
      .aliases = {{"o", "out"},
                  {"output", "out"},
                  {"p", "profile"},
                  {"profile_format", "format"},
                  {"perfdata", "profile"},
                  {"ba", "nl"},
                  {"basic_events", "nl"}},
      .ignored = "filter_mem_profile ignore_interrupt_lbr parse_mem_profile show_density time_aggr",
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::CreateFdata);
}
