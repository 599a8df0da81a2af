#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "base/output_file.h"
#include "formats/llvm_sample_writer.h"
#include "profile_creator.h"
#include "sample_reader.h"
#include "tools/recording_flags.h"

DEFINE_string(out, "", "The profile to write, or - for standard output");
DEFINE_string(format, "text", "text, binary or extbinary");
DEFINE_bool(prof_sym_list, false,
            "List the binary's functions, so that clang can tell cold ones from new (extbinary)");
DEFINE_bool(compress, false, "Compress the profile (extbinary)");
DEFINE_bool(use_md5, false, "Store names as MD5 hashes (extbinary)");
DEFINE_bool(use_fs_discriminator, false, "Keep whole discriminators. Detected if not given");

namespace fdo {
namespace {

void WarnIfBuiltByGcc(std::span<const SampledBinary> sampled, Diagnostics& diagnostics) {
  const std::map<Compiler, Count> compilers = SampledCompilers(sampled);
  const auto most = std::ranges::max_element(compilers, {}, [](const auto& c) { return c.second; });
  if (most->first.family != Compiler::Family::kGcc) return;
  diagnostics.Warn(sampled[0].binary->path(),
                   ": GCC built most of the sampled code, and clang will match only part of its "
                   "profile; use create_gcov for GCC, or record a clang build");
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  if (FLAGS_out.empty()) Fail("no output was named; name the profile to write with --out");
  const LlvmWriteOptions write{ParseLlvmFormat(FLAGS_format), FLAGS_compress, FLAGS_use_md5};
  const ReadOptions read = ReadOptionsFromFlags(command);
  const std::vector<Binary> binaries = OpenBinaries(BinaryOptionsFromFlags(command));
  CheckOutputAgainstFlags(FLAGS_out, command);

  const std::vector<SampledBinary> sampled =
      SymbolizeSamples(binaries, ReadSamples(binaries, read, diagnostics), read, diagnostics);
  WarnIfBuiltByGcc(sampled, diagnostics);
  const bool flow_sensitive =
      command.Has("use_fs_discriminator")
          ? FLAGS_use_fs_discriminator
          : std::ranges::any_of(sampled, [](const SampledBinary& one) {
              return one.symbols.has_flow_sensitive_discriminators();
            });
  const CountingPolicy policy = LlvmCountingPolicy(flow_sensitive);
  SourceProfile profile = CreateLineProfile(sampled, policy, command.jobs, diagnostics);
  profile.traits.flow_sensitive = flow_sensitive;
  if (FLAGS_prof_sym_list) profile.symbol_list = ListFunctionNames(sampled, policy);

  WriteOutput(FLAGS_out, SerializeLlvmProfile(profile, write, diagnostics));
  diagnostics.Note("wrote ", Plural(profile.functions.size(), "function"), " to ", FLAGS_out,
                   " in LLVM's ", LlvmFormatName(write.format), " format");
  diagnostics.EndPhase("write the profile");
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "create_llvm_prof",
      .example =
          "create_llvm_prof --binary=./app --profile=perf.data --out=app.prof\n"
          "clang -O2 -fprofile-sample-use=app.prof app.c",
      .about = "Turns a perf recording into a sample profile for clang.",
      .flags = fdo::WithRecordingFlags({"out", "format", "prof_sym_list", "compress", "use_md5"}),
      .aliases = {{"gcov", "out"}}};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
