#include <gflags/gflags.h>

#include <cstdio>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_gcov.h"
#include "formats/gcov_dump.h"
#include "formats/gcov_reader.h"
#include "formats/gcov_writer.h"
#include "gcc/bootstrap.h"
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
DEFINE_bool(debug_dump, false, "Also print the profile to standard error, as dump_gcov would");
DEFINE_uint32(cutoff_percent, 85, "The share of all calls that module groups follow");
DEFINE_uint64(max_ggc_memory, 3 << 20, "The kilobytes that compiling a module group may take");

namespace fdo {
namespace {

GcovOptions OptionsFromFlags(const CommandLine& command) {
  GcovOptions options{.fit_inlining = FLAGS_fit_inlining,
                      .modules = {FLAGS_cutoff_percent, FLAGS_max_ggc_memory},
                      .jobs = command.jobs};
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

// Older scripts expect the imports file beside every legacy profile, even when it is empty.
void Write(const SourceProfile& profile, GcovVersion version, GcovOrigin origin, int jobs) {
  const std::string bytes = SerializeGcov(profile, version, jobs, origin);
  OutputFile output(FLAGS_gcov);
  output.Append(bytes);
  if (version == GcovVersion::kLegacy) WriteImportsBeside(FLAGS_gcov, profile.modules);
  output.Commit();
  if (FLAGS_debug_dump)
    std::fputs(DumpGcovText(ReadGcov(bytes, FLAGS_gcov).profile).c_str(), stderr);
}

bool IsForBootstrap(const GcovOptions& options, std::span<const Binary> binaries) {
  return options.request.version && binaries.size() == 1 &&
         BootstrapCompilerOf(FLAGS_gcov) == BaseName(binaries[0].path());
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  const GcovOptions options = OptionsFromFlags(command);
  const ReadOptions read = ReadOptionsFromFlags(command);
  const std::vector<Binary> binaries = OpenBinaries(BinaryOptionsFromFlags(command));
  CheckOutputAgainstFlags(FLAGS_gcov, command);

  std::vector<SampledBinary> sampled;
  GccProfile result;
  try {
    sampled = ReadSamplesForGcc(binaries, read, options.request, diagnostics);
    result = CreateGccProfile(sampled, options, diagnostics);
  } catch (const NoSamplesError& error) {
    if (!IsForBootstrap(options, binaries)) throw;
    diagnostics.Warn(FLAGS_gcov, " is left empty so that GCC's bootstrap goes on: ", error.what());
    Write({}, *options.request.version, GcovOrigin::kUnknown, command.jobs);
    ExitWithSuccess(diagnostics);
  }

  const auto& [dialect, profile] = result;
  const bool is_estimate =
      dialect.version != GcovVersion::kLegacy && !sampled[0].samples.has_branches();
  Write(profile, dialect.version, is_estimate ? GcovOrigin::kPlainSamples : GcovOrigin::kUnknown,
        command.jobs);
  diagnostics.Note(
      "wrote ", Plural(profile.functions.size(), "function"),
      profile.modules.empty() ? "" : " and " + Plural(profile.modules.size(), "module"), " to ",
      FLAGS_gcov, " in ", Describe(dialect));
  diagnostics.EndPhase("write the profile");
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
      .flags = fdo::WithRecordingFlags(
          {"gcov", "gcc_version", "gcov_version", "sample_threshold_frac", "fit_inlining"}),
      .aliases = {{"out", "gcov"}},
      .defaults = {{"binary", "data.binary"}}};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
