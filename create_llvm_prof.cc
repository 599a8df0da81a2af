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

void ShowDisassembly(std::span<const Binary> binaries, std::span<const SampledBinary> sampled,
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

void WriteAndNote(const SourceProfile& profile, const LlvmWriteOptions& write,
                  Diagnostics& diagnostics) {
  SaveProfile(FLAGS_out, profile, {.llvm = write}, diagnostics);
  const ProfileTraits& traits = profile.traits;
  diagnostics.Note(
      "wrote ", Plural(profile.functions.size(), traits.context_sensitive ? "context" : "function"),
      " to ", FLAGS_out, " in LLVM's ", LlvmFormatName(write.format), " format",
      traits.pre_inlined ? ", pre-inlined" : "",
      traits.probe_based ? "; compile with -fpseudo-probe-for-profiling" : "");
  diagnostics.EndPhase("write the profile");
}

int Convert(const CommandLine& command, Diagnostics& diagnostics) {
  const bool shows_code = FLAGS_show_disassembly || FLAGS_show_disassembly_only ||
                          FLAGS_show_source_locations || FLAGS_show_pseudo_probe;
  const bool names_samples = command.Has("profile") || command.Has("unsymbolized_profile");
  if (FLAGS_show_disassembly_only || (shows_code && !names_samples)) {
    ShowDisassembly(OpenBinaries(command), {}, command, diagnostics);
    return 0;
  }
  if (FLAGS_out.empty() && !shows_code) {
    Fail("no output was named; name the profile to write with --out");
  }
  if (FLAGS_format == "propeller" || FLAGS_format == "order") {
    if (shows_code) Fail("--format=", FLAGS_format, " prints no code; run once for each");
    (FLAGS_format == "order" ? WriteFunctionOrder : WritePropellerLayout)(FLAGS_out, command,
                                                                          diagnostics);
    ExitWithSuccess(diagnostics);
  }
  const LlvmWriteOptions write{.format = ParseLlvmFormat(FLAGS_format),
                               .compress = FLAGS_compress,
                               .use_md5 = FLAGS_use_md5,
                               .jobs = command.jobs};
  LlvmProfileOptions options = LlvmProfileOptionsFromFlags(command);
  options.use_call_chains &= !FLAGS_out.empty();
  const std::vector<Binary> binaries = OpenBinaries(command);
  if (!FLAGS_out.empty()) {
    CheckOutputAgainstFlags(FLAGS_out, command);
    CheckOutput(FLAGS_out, options.unsymbolized_paths);
    if (FLAGS_outline) CheckOutlineOutput(FLAGS_out);
  }

  ContextSamples samples = ReadContextSamples(binaries, options, diagnostics);
  if (shows_code) {
    ShowDisassembly(binaries, DisassembleSamples(binaries, samples, options.read, diagnostics),
                    command, diagnostics);
    if (FLAGS_out.empty()) return 0;
  }
  if (FLAGS_skip_symbolization) {
    WriteOutput(FLAGS_out,
                CreateUnsymbolizedProfile(binaries, std::move(samples), options, diagnostics));
    diagnostics.Note("wrote the unsymbolized profile to ", FLAGS_out);
    return 0;
  }
  const SourceProfile profile =
      CreateLlvmProfile(binaries, std::move(samples), options, diagnostics);
  ReportDensity(profile, command, diagnostics);
  WriteAndNote(profile, write, diagnostics);
  if (FLAGS_outline) WriteOutlineBeside(FLAGS_out, binaries, command.jobs, diagnostics);
  ExitWithSuccess(diagnostics);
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
      .flags = fdo::WithRecordingFlags({"out",
                                        "format",
                                        "propeller_symorder",
                                        "linker",
                                        "prof_sym_list",
                                        "compress",
                                        "use_md5",
                                        "outline",
                                        "ignore_stack_samples",
                                        "use_dwarf_correlation",
                                        "csspgo_preinliner",
                                        "gen_cs_nested_profile",
                                        "csprof_merge_cold_context",
                                        "csprof_max_context_depth",
                                        "compress_recursion",
                                        "trim_cold_profile",
                                        "show_density",
                                        "skip_symbolization",
                                        "unsymbolized_profile",
                                        "show_disassembly",
                                        "show_source_locations",
                                        "show_pseudo_probe",
                                        "disassemble_functions"}),
      .aliases = {{"gcov", "out"},
                  {"output", "out"},
                  {"o", "out"},
                  {"perfdata", "profile"},
                  {"pd", "profile"},
                  {"perfscript", "profile"},
                  {"ps", "profile"},
                  {"up", "unsymbolized_profile"},
                  {"populate_profile_symbol_list", "prof_sym_list"}}};
  fdo::RunTool(tool, argc, argv, fdo::Convert);
}
