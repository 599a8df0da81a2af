#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "merge/merge_profiles.h"
#include "tools/command_line.h"

DEFINE_string(output_file, "",
              "The profile to write; it may be an input. By default fbdata.afdo, and standard "
              "output for .fdata");
DEFINE_string(format, "", "Convert to gcov, text, binary or extbinary");
DEFINE_string(gcov_version, "", "Convert to this: 1 for GCC 7 to 11, 2 for 12 to 15, 3 for 16");
DEFINE_string(weighted_input, "", "WEIGHT,FILE. Repeatable");
DEFINE_string(input_files, "", "A file with one [WEIGHT,]FILE on each line. Repeatable");
DEFINE_bool(normalize, false, "Scale each input to the same sum, before its weight");
DEFINE_bool(skip_bad_inputs, false, "Go on without inputs that cannot be read, and list them");
DEFINE_bool(compress, false, "Compress the sections (extbinary)");
DEFINE_bool(use_md5, false, "Write hashes in place of names (extbinary)");
DEFINE_bool(partial_profile, false, "Mark the profile as covering only some code (extbinary)");
DEFINE_bool(split_layout, false, "Store functions with and without inlinees apart (extbinary)");
DEFINE_bool(use_fs_discriminator, false, "Mark the discriminators as flow-sensitive (extbinary)");
DEFINE_bool(include_symbol_list, true, "Keep the inputs' symbol lists (extbinary)");
DEFINE_string(strip_symbols_regex, "", "Remove the functions whose whole mangled name matches");
DEFINE_int32(max_call_targets, 0, "Keep this many of each call's hottest targets");
DEFINE_int32(max_inline_callsite_nesting_level, 0, "Turn deeper inlinees into calls");
DEFINE_int32(inline_instances_at_same_loc_cutoff, 0,
             "Keep this many of each location's hottest inlinees");
DEFINE_double(sample_threshold_frac, 0, "Remove functions with at most this share of the total");
DEFINE_bool(sparse, false, "Leave instrumented functions that never ran out");
DEFINE_bool(keep_vtable_symbols, false, "Keep the names of vtables in an instrumented profile");

// For scripts that were written for other tools.
DEFINE_bool(merge_special_syms, true, "false: empty the profiles of C++ static initializers");
DEFINE_bool(is_llvm, false, "Not needed, as each input's format is detected");

namespace fdo {
namespace {

std::vector<WeightedInput> InputsFromFlags(const CommandLine& command, Diagnostics& diagnostics) {
  std::vector<WeightedInput> inputs;
  inputs.reserve(command.arguments.size());
  for (const std::string& text : command.arguments) inputs.push_back(ParseInputArgument(text));
  for (const std::string& text : command.Values("weighted_input")) {
    inputs.push_back(ParseWeightFirst(text));
  }
  for (const std::string& path : command.Values("input_files")) {
    if (!FLAGS_output_file.empty()) CheckOutput(FLAGS_output_file, {path});
    const MappedFile list(path);
    std::ranges::move(ParseInputList(list.bytes(), list.path()), std::back_inserter(inputs));
  }
  if (inputs.empty() && !FLAGS_input_files.empty()) {
    Fail(FLAGS_input_files, ": names no profile; give one on each line");
  }
  if (inputs.empty()) Fail("give at least one profile; see profile_merger --help");
  return ExpandDirectories(
      inputs, FLAGS_output_file.empty() ? std::string(kDefaultMergeOutput) : FLAGS_output_file,
      diagnostics);
}

ShapeOptions ShapeFromFlags() {
  if (FLAGS_sample_threshold_frac < 0 || FLAGS_sample_threshold_frac >= 1) {
    Fail("--sample_threshold_frac takes a share from 0 to below 1");
  }
  const auto limit = [](int flag) { return static_cast<size_t>(std::max(flag, 0)); };
  return {.keep_symbol_list = FLAGS_include_symbol_list,
          .keep_initializers = FLAGS_merge_special_syms,
          .strip = FLAGS_strip_symbols_regex.empty()
                       ? NamePattern()
                       : WholeNamePattern(FLAGS_strip_symbols_regex, "--strip_symbols_regex"),
          .max_inline_depth = limit(FLAGS_max_inline_callsite_nesting_level),
          .max_inlinees_per_location = limit(FLAGS_inline_instances_at_same_loc_cutoff),
          .max_call_targets = limit(FLAGS_max_call_targets),
          .cold_fraction = FLAGS_sample_threshold_frac};
}

MergeOptions OptionsFromFlags(const CommandLine& command) {
  const std::string& format = FLAGS_format;
  if (!format.empty() && format != "gcov" && format != "fdata" && format != "yaml" &&
      !FindLlvmFormat(format)) {
    Fail("unknown --format ", Quote(format), "; use gcov, text, binary or extbinary");
  }
  if (command.Has("output_file") && FLAGS_output_file.empty()) Fail("--output_file needs a name");
  const auto if_given = [&](const char* flag, bool value) {
    return command.Has(flag) ? std::optional(value) : std::nullopt;
  };
  MergeOptions options{
      .output = FLAGS_output_file,
      .format = format,
      .compress = if_given("compress", FLAGS_compress),
      .split_layout = if_given("split_layout", FLAGS_split_layout),
      .partial = if_given("partial_profile", FLAGS_partial_profile),
      .flow_sensitive = if_given("use_fs_discriminator", FLAGS_use_fs_discriminator),
      .use_md5 = FLAGS_use_md5,
      .sparse = FLAGS_sparse,
      .keep_vtable_names = FLAGS_keep_vtable_symbols,
      .shape = ShapeFromFlags(),
      .normalize = FLAGS_normalize,
      .skip_bad_inputs = FLAGS_skip_bad_inputs,
      .jobs = command.jobs};
  // Scripts pass one --gcov_version to every tool, also where they ask for LLVM's formats.
  if (command.Has("gcov_version") && (!FLAGS_is_llvm || format == "gcov")) {
    options.gcov_version = ParseGcovVersion(FLAGS_gcov_version);
  }
  for (const char* flag :
       {"gcov_version", "compress", "use_md5", "partial_profile", "split_layout",
        "use_fs_discriminator", "strip_symbols_regex", "max_call_targets", "sample_threshold_frac",
        "max_inline_callsite_nesting_level", "inline_instances_at_same_loc_cutoff",
        "include_symbol_list", "merge_special_syms"}) {
    if (command.Has(flag)) options.sample_flags.emplace_back(flag);
  }
  return options;
}

int Merge(const CommandLine& command, Diagnostics& diagnostics) {
  const MergeOptions options = OptionsFromFlags(command);
  MergeProfiles(InputsFromFlags(command, diagnostics), options, diagnostics);
  return 0;
}

}  // namespace
}  // namespace fdo

int main(int argc, char** argv) {
  const fdo::Tool tool{
      .name = "profile_merger",
      .example =
          "profile_merger --output_file=app.afdo server.afdo:3 batch.afdo\n"
          "profile_merger --output_file=app.prof --format=extbinary --normalize runs/",
      .about =
          "Adds and converts GCC, LLVM and BOLT profiles. Each argument is FILE[:WEIGHT], or a\n"
          "directory of profiles. Formats are detected, and the output has that of the inputs.",
      .flags = {"output_file",
                "format",
                "gcov_version",
                "weighted_input",
                "input_files",
                "normalize",
                "skip_bad_inputs",
                "compress",
                "use_md5",
                "partial_profile",
                "split_layout",
                "use_fs_discriminator",
                "include_symbol_list",
                "strip_symbols_regex",
                "max_call_targets",
                "max_inline_callsite_nesting_level",
                "inline_instances_at_same_loc_cutoff",
                "sample_threshold_frac",
                "sparse",
                "keep_vtable_symbols",
                "jobs",
                "timings"},
      .aliases = {{"out", "output_file"},
                  {"output", "output_file"},
                  {"o", "output_file"},
                  {"f", "input_files"},
                  {"compress_all_sections", "compress"},
                  {"gen_partial_profile", "partial_profile"},
                  {"profile_isfs", "use_fs_discriminator"}},
      .takes_arguments = true};
  fdo::RunTool(tool, argc, argv, fdo::Merge);
}
