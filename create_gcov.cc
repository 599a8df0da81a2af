#include <gflags/gflags.h>

#include <cstdio>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_gcov.h"
#include "formats/gcov_dump.h"
#include "formats/gcov_reader.h"
#include "gcc/bootstrap.h"
#include "model/merge.h"
#include "profile_writer.h"
#include "rebase/outline_file.h"
#include "samples/no_samples.h"
#include "tools/recording_flags.h"

DEFINE_string(gcov, "fbdata.afdo", "The profile to write, or - for standard output. Also --out");
DEFINE_string(gcc_version, "",
              "The release that will read the profile, if not the one that built the binary");
DEFINE_string(gcov_version, "", "The file's version: 1, 2, 3 or 0x3430372a. Detected if not given");
DEFINE_double(sample_threshold_frac, 0,
              "Leave out functions with no more than this share of all counts; 0.000005 up to GCC "
              "15 if not given");
DEFINE_bool(fit_inlining, true,
            "For GCC 15 and older, also count each inlined function on its own, so that no count "
            "is lost when GCC inlines differently");
DEFINE_bool(
    outline, false,
    "Also write OUT.outline, which lets profile_rebase and profile_show do without this build");
DEFINE_bool(debug_dump, false, "Also print the profile to standard error, as dump_gcov would");
DEFINE_uint32(cutoff_percent, 85, "The share of all calls that module groups follow");
DEFINE_uint64(max_ggc_memory, 3 << 20, "The kilobytes that compiling a module group may take");

namespace fdo {
namespace {

GcovOptions OptionsFromFlags(const CommandLine& command) {
  GcovOptions options{.fit_inlining = FLAGS_fit_inlining,
                      .modules = {FLAGS_cutoff_percent, FLAGS_max_ggc_memory}};
  if (command.Has("gcov_version")) options.request.version = ParseGcovVersion(FLAGS_gcov_version);
  if (command.Has("gcc_version")) options.request.major = ParseGccMajor(FLAGS_gcc_version);
  if (command.Has("sample_threshold_frac")) {
    const bool is_share = FLAGS_sample_threshold_frac >= 0 && FLAGS_sample_threshold_frac < 1;
    if (!is_share) Fail("--sample_threshold_frac takes a share from 0 to below 1, such as 0.00001");
    options.least_function_share = FLAGS_sample_threshold_frac;
  }
  if (FLAGS_cutoff_percent > 100) Fail("--cutoff_percent takes a number from 0 to 100");
  return options;
}

void Write(const SourceProfile& profile, const SourceEncoding& encoding, Diagnostics& diagnostics) {
  SaveProfile(FLAGS_gcov, profile, encoding, diagnostics);
  if (!FLAGS_debug_dump) return;
  const std::string bytes = SerializeProfile(profile, encoding, diagnostics);
  SourceProfile written = ReadGcov(bytes, FLAGS_gcov).profile;
  DropFiles(written);
  std::fputs(DumpGcovText(written).c_str(), stderr);
}

bool IsForBootstrap(const GcovOptions& options, std::span<const Binary> binaries) {
  return options.request.version && binaries.size() == 1 &&
         BootstrapCompilerOf(FLAGS_gcov) == BaseName(binaries[0].path());
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  const GcovOptions options = OptionsFromFlags(command);
  const ReadOptions read = ReadOptionsFromFlags(command);
  const std::vector<Binary> binaries = OpenBinaries(command);
  const bool has_imports =
      options.request.version == GcovVersion::kLegacy && !IsWrittenInPlace(FLAGS_gcov);
  CheckOutputsAgainstFlags({FLAGS_gcov, FLAGS_outline ? OutlineOutputOf(FLAGS_gcov) : "",
                            has_imports ? FLAGS_gcov + ".imports" : ""},
                           command);

  GccProfile result;
  try {
    result = ConvertToGcov(binaries, read, options, diagnostics);
  } catch (const NoSamplesError& error) {
    if (!IsForBootstrap(options, binaries)) throw;
    diagnostics.Warn(FLAGS_gcov, " is left empty so that GCC's bootstrap goes on: ", error.what());
    Write({}, {.gcov = options.request.version}, diagnostics);
    ExitWithSuccess(diagnostics);
  }

  const std::string in_dialect = "in " + Describe(result.dialect);
  const bool is_legacy = result.dialect.version == GcovVersion::kLegacy;
  if (!is_legacy) command.WarnOf({"cutoff_percent max_ggc_memory"}, in_dialect);
  if (!result.dialect.needs_fit) command.WarnOf({"fit_inlining"}, in_dialect);
  const SourceProfile& profile = result.profile;
  Write(profile, result.encoding, diagnostics);
  diagnostics.Note(
      "wrote ", Plural(profile.functions.size(), "function"),
      profile.modules.empty() ? "" : " and " + Plural(profile.modules.size(), "module"), " to ",
      FLAGS_gcov, " in ", Describe(result.dialect));
  diagnostics.EndPhase("write the profile");
  if (FLAGS_outline) WriteOutlineBeside(FLAGS_gcov, binaries, command.jobs, diagnostics);
  ExitWithSuccess(diagnostics);
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "create_gcov",
      .example =
          "create_gcov --binary=./app --profile=perf.data --gcov=app.afdo\n"
          "gcc -O2 -fauto-profile=app.afdo app.c",
      .about =
          "Turns a perf recording into a sample profile for GCC. Each release needs its own kind,\n"
          "and the binary's debug info says which.",
      .flags = fdo::WithRecordingFlags({"gcov", "gcc_version", "gcov_version",
                                        "sample_threshold_frac", "fit_inlining", "outline"}),
      .aliases = {{"out", "gcov"}},
      .defaults = {{"binary", "data.binary"}}};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
