#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "base/output_file.h"
#include "convert/to_llvm.h"
#include "profile_writer.h"
#include "rebase/outline_file.h"
#include "report/disassembly.h"
#include "tools/layout_flags.h"
#include "tools/llvm_profile_flags.h"
#include "tools/recording_flags.h"

DEFINE_string(out, "", "The profile to write, or - for standard output");
DEFINE_string(format, "text", "text, binary or extbinary; or a code layout: propeller or order");
DEFINE_bool(compress, false, "Compress the profile (extbinary)");
DEFINE_bool(use_md5, false, "Store names as MD5 hashes (extbinary)");
DEFINE_bool(skip_symbolization, false, "Write the ranges and branches, in llvm-profgen's form");
DEFINE_bool(show_disassembly, false,
            "Print the code; with --profile, also each instruction's count");
DEFINE_bool(show_disassembly_only, false, "Print the code, and ignore --profile and --out");
DEFINE_bool(show_source_locations, false, "Add each instruction's inline stack to the code");
DEFINE_bool(show_pseudo_probe, false, "Add the pseudo probes to the code");
DEFINE_string(disassemble_functions, "", "Print only these functions, separated by commas");
DEFINE_bool(
    outline, false,
    "Also write OUT.outline, which lets profile_rebase and profile_show do without this build");

namespace fdo {
namespace {

const std::string kCodeFlags =
    "show_disassembly* show_source_locations show_pseudo_probe disassemble_functions ";
const std::string kUnsymbolizedFlags = "unsymbolized_profile use_offset use_first_* kernel ";

bool AsksForCode() {
  return FLAGS_show_disassembly || FLAGS_show_source_locations || FLAGS_show_pseudo_probe;
}

void PrintCode(std::span<const Binary> binaries, std::span<const SampledBinary> sampled,
               const CommandLine& command, Diagnostics& diagnostics) {
  DisassemblyOptions options{
      FLAGS_show_source_locations, FLAGS_show_pseudo_probe, {}, command.jobs};
  for (const std::string& list : command.Values("disassemble_functions")) {
    for (const std::string_view name : Split(list, ',')) options.functions.emplace(Trim(name));
  }
  options.functions.erase("");
  OutputFile out("-");
  for (const Binary& binary : binaries) {
    const auto own = std::ranges::find(sampled, &binary, &SampledBinary::binary);
    PrintDisassembly(binary, own == sampled.end() ? nullptr : &*own, options, out, diagnostics);
  }
  out.Commit();
}

struct Input {
  LlvmProfileOptions options;
  std::vector<Binary> binaries;
  ContextSamples samples;
};

// Also prints the code with its counts, if that is asked for.
Input ReadInput(const CommandLine& command, Diagnostics& diagnostics) {
  LlvmProfileOptions options = LlvmProfileOptionsFromFlags(command);
  options.use_call_chains &= !FLAGS_out.empty();
  std::vector<Binary> binaries = OpenBinaries(command);
  CheckOutputsAgainstFlags({FLAGS_out, FLAGS_outline ? OutlineOutputOf(FLAGS_out) : ""}, command);
  if (!options.unsymbolized_paths.empty()) {
    command.WarnOf({"use_lbr event pid profiled_binary_name"}, "on an unsymbolized profile");
  }
  ContextSamples samples = ReadContextSamples(binaries, options, diagnostics);
  if (AsksForCode()) {
    PrintCode(binaries, DisassembleSamples(binaries, samples, options.read, diagnostics), command,
              diagnostics);
  } else {
    command.WarnOf({"disassemble_functions"}, "without --show_disassembly");
  }
  return {std::move(options), std::move(binaries), std::move(samples)};
}

void ShowCode(const CommandLine& command, Diagnostics& diagnostics) {
  const FlagSet unused = AllBut(kCodeFlags + "binary debug_binary debug_dir dwp");
  if (FLAGS_show_disassembly_only) {
    command.Refuse({"outline compress linker propeller_*"}, "with --show_disassembly_only");
    command.WarnOf(unused, "with --show_disassembly_only");
  } else {
    command.Refuse(unused, "without --profile");
  }
  PrintCode(OpenBinaries(command), {}, command, diagnostics);
}

void ShowCountedCode(const CommandLine& command, Diagnostics& diagnostics) {
  if (!AsksForCode()) Fail("no output was named; name the profile to write with --out");
  command.Refuse(AllButRecordingFlagsAnd(kCodeFlags + kUnsymbolizedFlags), "without --out");
  ReadInput(command, diagnostics);
}

void WriteLayout(const CommandLine& command, Diagnostics& diagnostics) {
  const bool is_order = FLAGS_format == "order";
  command.Refuse(AllButRecordingFlagsAnd(is_order ? "out format linker" : "out format propeller_*"),
                 "with --format=" + FLAGS_format);
  if (FLAGS_out.empty()) Fail("no output was named; name the order to write with --out");
  (is_order ? WriteFunctionOrder : WritePropellerLayout)(FLAGS_out, command, diagnostics);
}

void WriteUnsymbolized(const CommandLine& command, Diagnostics& diagnostics) {
  command.Refuse({"outline compress linker propeller_*"}, "with --skip_symbolization");
  const std::string used =
      "out skip_symbolization ignore_stack_samples use_dwarf_correlation use_fs_discriminator "
      "compress_recursion infer_missing_frames max_search_depth csprof_max_context_depth "
      "csprof_max_unsymbolized_context_depth";
  command.WarnOf(AllButRecordingFlagsAnd(kCodeFlags + kUnsymbolizedFlags + used +
                                         (FLAGS_format == "text" ? " format" : "")),
                 "with --skip_symbolization");
  auto [options, binaries, samples] = ReadInput(command, diagnostics);
  WriteOutput(FLAGS_out,
              CreateUnsymbolizedProfile(binaries, std::move(samples), options, diagnostics));
  diagnostics.Note("wrote the unsymbolized profile to ", FLAGS_out);
}

void WriteSampleProfile(const CommandLine& command, Diagnostics& diagnostics) {
  const LlvmWriteOptions write{.format = ParseLlvmFormat(FLAGS_format),
                               .compress = FLAGS_compress,
                               .use_md5 = FLAGS_use_md5,
                               .jobs = command.jobs};
  command.Refuse(
      {FLAGS_format == "extbinary" ? "linker propeller_*" : "linker propeller_* compress"},
      "with --format=" + FLAGS_format);
  auto [options, binaries, samples] = ReadInput(command, diagnostics);
  WarnOfIdleFlags(command, options, samples.has_contexts);
  const SourceProfile profile =
      CreateLlvmProfile(binaries, std::move(samples), options, diagnostics);
  ReportDensity(profile, command, diagnostics);
  SaveProfile(FLAGS_out, profile, {.llvm = write}, diagnostics);
  const ProfileTraits& traits = profile.traits;
  diagnostics.Note(
      "wrote ", Plural(profile.functions.size(), traits.context_sensitive ? "context" : "function"),
      " to ", FLAGS_out, " in LLVM's ", FLAGS_format, " format",
      traits.pre_inlined ? ", pre-inlined" : "",
      !profile.graphs.empty() ? "; compile through fdo_cc"
      : traits.probe_based    ? "; compile with -fpseudo-probe-for-profiling"
                              : "");
  diagnostics.EndPhase("write the profile");
  if (FLAGS_outline) WriteOutlineBeside(FLAGS_out, binaries, command.jobs, diagnostics);
  ExitWithSuccess(diagnostics);
}

auto ChooseMode(const CommandLine& command) {
  const bool names_samples = command.Has("profile") || command.Has("unsymbolized_profile");
  if (FLAGS_format == "propeller" || FLAGS_format == "order") return WriteLayout;
  if (FLAGS_show_disassembly_only || (AsksForCode() && !names_samples)) return ShowCode;
  if (FLAGS_out.empty()) return ShowCountedCode;
  return FLAGS_skip_symbolization ? &WriteUnsymbolized : &WriteSampleProfile;
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  ChooseMode(command)(command, diagnostics);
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
      .about =
          "Turns a perf recording into a sample profile for clang.\n"
          "It has calling contexts if the samples have call chains, and uses the binary's pseudo\n"
          "probes if there are any. docs/contexts.md lists more of llvm-profgen's flags.",
      .flags = fdo::WithRecordingFlags(
          {"out format propeller_symorder linker prof_sym_list compress use_md5 outline "
           "ignore_stack_samples use_dwarf_correlation csspgo_preinliner gen_cs_nested_profile "
           "csprof_merge_cold_context csprof_max_context_depth compress_recursion "
           "trim_cold_profile show_density skip_symbolization unsymbolized_profile "
           "show_disassembly show_source_locations show_pseudo_probe disassemble_functions"}),
      .aliases = {{"gcov", "out"},
                  {"output", "out"},
                  {"o", "out"},
                  {"perfdata", "profile"},
                  {"pd", "profile"},
                  {"perfscript", "profile"},
                  {"ps", "profile"},
                  {"up", "unsymbolized_profile"},
                  {"populate_profile_symbol_list", "prof_sym_list"}},
      .ignored =
          "color load_function_from_symbol show_canonical_fname show_detailed_warning "
          "show_mmap_events " +
          std::string(fdo::kIgnoredPropellerFlags)};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
