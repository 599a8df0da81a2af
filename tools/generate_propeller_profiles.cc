// `create_llvm_prof --format=propeller`, as the llvm-propeller project spells it.

#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "tools/layout_flags.h"
#include "tools/recording_flags.h"

DEFINE_string(cc_profile, "", "The order of blocks to write, for clang");
DEFINE_string(ld_profile, "", "The order of symbols to write, for lld");
DEFINE_string(profile_type, "PERF_LBR", "PERF_LBR or PERF_SPE; the recording itself says which");
DEFINE_string(propeller_options, "", "Settings such as 'output_module_name: true'");

namespace fdo {
namespace {

// The text is a protocol buffer's. No two of its messages share a field, so nesting is ignored.
void ApplyOptions(std::string text, Diagnostics& diagnostics) {
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == ';' || c == '}' || c == '\n'; }, ' ');
  std::string spaced;
  for (const char c : text) spaced += c == ':' ? " " : c == '{' ? " { " : std::string(1, c);
  std::string_view rest = spaced;
  for (std::string_view name = TakeWord(rest); !name.empty(); name = TakeWord(rest)) {
    std::string value(TakeWord(rest));
    if (value == "{") continue;
    std::string flag = StrCat("propeller_", name);
    if (name == "split_functions" || name == "reorder_hot_blocks") {
      flag = name == "split_functions" ? "propeller_layout_only" : "propeller_split_only";
      value = value == "true" ? "false" : value == "false" ? "true" : "";
    }
    gflags::CommandLineFlagInfo info;
    if (name == "cluster_encoding_version")
      value = value == "VERSION_0" || value == "1" ? "1" : "2";
    if (!gflags::GetCommandLineFlagInfo(flag.c_str(), &info)) {
      diagnostics.Warn("--propeller_options: ", Quote(name), " has no effect");
    } else if (gflags::SetCommandLineOption(flag.c_str(), value.c_str()).empty()) {
      Fail("--propeller_options: ", Quote(name), " needs a value of type ", info.type);
    }
  }
}

int Generate(const CommandLine& command, Diagnostics& diagnostics) {
  command.Refuse({"linker"}, "on Propeller's files");
  if (FLAGS_cc_profile.empty() || FLAGS_ld_profile.empty()) {
    Fail("an output was not named; add --cc_profile=FILE and --ld_profile=FILE");
  }
  if (FLAGS_profile_type != "PERF_LBR" && FLAGS_profile_type != "PERF_SPE") {
    Fail("--profile_type takes PERF_LBR or PERF_SPE, not ", Quote(FLAGS_profile_type));
  }
  ApplyOptions(FLAGS_propeller_options, diagnostics);
  gflags::SetCommandLineOption("propeller_symorder", FLAGS_ld_profile.c_str());
  WritePropellerLayout(FLAGS_cc_profile, command, diagnostics);
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "generate_propeller_profiles",
      .example =
          "generate_propeller_profiles --binary=./app --profile=perf.data \\\n"
          "  --cc_profile=cc.txt --ld_profile=ld.txt",
      .about =
          "Turns a perf recording into an order of blocks for clang and of symbols for lld.\n"
          "The binary must be built with -fbasic-block-address-map. docs/layout.md has the steps.",
      .flags = fdo::WithRecordingFlags({"cc_profile", "ld_profile", "propeller_options"}),
      .aliases = {{"out", "cc_profile"}, {"propeller_symorder", "ld_profile"}},
      .ignored = fdo::kIgnoredPropellerFlags};
  fdo::RunTool(tool, argc, argv, fdo::Generate);
}
