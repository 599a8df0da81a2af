#include "tools/llvm_profile_flags.h"

#include <gflags/gflags.h>

#include <algorithm>

#include "base/error.h"
#include "context/density.h"
#include "tools/recording_flags.h"

DEFINE_bool(prof_sym_list, false,
            "List the binary's functions, so that clang can tell cold ones from new (extbinary)");
DEFINE_bool(use_fs_discriminator, false, "Keep whole discriminators. Detected if not given");
DEFINE_bool(ignore_stack_samples, false, "Ignore call chains, for a profile without contexts");
DEFINE_bool(use_dwarf_correlation, false, "Count source lines even if there are pseudo probes");
DEFINE_bool(fill_zero_for_all_funcs, false, "List unsampled functions too, with counts of 0");
DEFINE_bool(update_total_samples, false, "Make each total the sum of the counts below it");
DEFINE_bool(trim_cold_profile, false, "Drop cold functions and contexts");
DEFINE_uint32(profile_summary_cutoff_hot, fdo::kHotCutoff, "Hot counts make up this many ppm");
DEFINE_uint32(profile_summary_cutoff_cold, fdo::kColdCutoff,
              "Counts beyond this many ppm are cold");
DEFINE_uint64(profile_summary_hot_count, 0, "The least hot count, instead of the cutoff's");
DEFINE_uint64(profile_summary_cold_count, 0, "The greatest cold count, instead of the cutoff's");

DEFINE_string(unsymbolized_profile, "", "Convert what --skip_symbolization wrote. Repeatable");
DEFINE_bool(use_offset, true, "The unsymbolized form has offsets, not addresses");
DEFINE_bool(use_first_loadable_segment_as_base, false,
            "Its offsets count from the first segment, not from the first with code");

DEFINE_int32(compress_recursion, -1, "Fold recursion through at most N frames; -1 for any number");
DEFINE_bool(infer_missing_frames, true, "Restore the frames that tail calls removed");
DEFINE_uint32(max_search_depth, UINT32_MAX, "Restore at most N tail calls in a row");
DEFINE_int32(csprof_max_context_depth, -1, "Keep the N innermost callers; -1 for all");
DEFINE_int32(csprof_max_unsymbolized_context_depth, -1, "The same, not counting inlined callers");
DEFINE_bool(csprof_merge_cold_context, false,
            "Add cold contexts to their function's base profile. On when the pre-inliner is off");
DEFINE_uint32(csprof_max_cold_context_depth, 1, "The frames that a merged cold context keeps");
DEFINE_bool(gen_cs_nested_profile, true, "Write contexts inside their callers, not as a list");

DEFINE_bool(csspgo_preinliner, true, "Keep just the contexts that clang should inline");
DEFINE_bool(csspgo_replay_preinline, false, "Inline just what the recorded build had inlined");
DEFINE_bool(use_context_cost_for_preinliner, true, "Measure functions in bytes, not in locations");
DEFINE_uint32(csspgo_preinliner_multiplier_for_previous_inlining,
              fdo::PreInlinerOptions().inlined_before_factor,
              "How much larger a callee may be if it was inlined before");
DEFINE_uint32(sample_profile_hot_inline_threshold, fdo::PreInlinerOptions().hot_size,
              "A hundredth of the size up to which the hottest calls are inlined");
DEFINE_uint32(sample_profile_cold_inline_threshold, fdo::PreInlinerOptions().cold_size,
              "The size below which cold calls are inlined");
DEFINE_uint32(sample_profile_inline_growth_limit, fdo::PreInlinerOptions().growth,
              "How many times its size a caller may grow to");
DEFINE_uint32(sample_profile_inline_limit_min, fdo::PreInlinerOptions().least_limit,
              "The size that any caller may grow to");
DEFINE_uint32(sample_profile_inline_limit_max, fdo::PreInlinerOptions().greatest_limit,
              "The size at which any caller stops growing");

DEFINE_bool(show_density, false, "Say whether the hot functions have enough samples");
DEFINE_double(profile_density_threshold, 50, "The mean count per location that is enough");
DEFINE_uint32(profile_density_cutoff_hot, fdo::kHotCutoff, "Density is of this many ppm of counts");

DEFINE_bool(kernel, false, "Has no effect: a kernel is detected");

namespace fdo {
namespace {

size_t LimitFrom(int32_t value, std::string_view flag) {
  if (value < -1) Fail("--", flag, " takes a number from 0 up, or -1 for no limit");
  return value == -1 ? kUnlimited : value;
}

uint32_t CutoffFrom(uint32_t value, std::string_view flag) {
  if (value > 1000000) Fail("--", flag, " is in parts per million, so at most 1000000");
  return value;
}

ContextOptions ContextOptionsFromFlags(const CommandLine& command) {
  if (FLAGS_csprof_max_cold_context_depth == 0) {
    Fail("--csprof_max_cold_context_depth counts the function itself, so it is at least 1");
  }
  return {.longest_recursion = LimitFrom(FLAGS_compress_recursion, "compress_recursion"),
          .longest_tail_calls = FLAGS_infer_missing_frames ? FLAGS_max_search_depth : 0,
          .callers = LimitFrom(FLAGS_csprof_max_context_depth, "csprof_max_context_depth"),
          .unwound_callers = LimitFrom(FLAGS_csprof_max_unsymbolized_context_depth,
                                       "csprof_max_unsymbolized_context_depth"),
          .pre_inline = FLAGS_csspgo_preinliner,
          .sizes_from_code = FLAGS_use_context_cost_for_preinliner,
          .pre_inliner = {.replay = FLAGS_csspgo_replay_preinline,
                          .cold_size = FLAGS_sample_profile_cold_inline_threshold,
                          .hot_size = FLAGS_sample_profile_hot_inline_threshold,
                          .inlined_before_factor =
                              FLAGS_csspgo_preinliner_multiplier_for_previous_inlining,
                          .growth = FLAGS_sample_profile_inline_growth_limit,
                          .least_limit = FLAGS_sample_profile_inline_limit_min,
                          .greatest_limit = FLAGS_sample_profile_inline_limit_max},
          .merge_cold = command.Has("csprof_merge_cold_context") ? FLAGS_csprof_merge_cold_context
                                                                 : !FLAGS_csspgo_preinliner,
          .cold_callers = FLAGS_csprof_max_cold_context_depth - 1,
          .nest = FLAGS_gen_cs_nested_profile};
}

ThresholdOptions ThresholdOptionsFromFlags(const CommandLine& command) {
  ThresholdOptions options{
      .hot_cutoff = CutoffFrom(FLAGS_profile_summary_cutoff_hot, "profile_summary_cutoff_hot"),
      .cold_cutoff = CutoffFrom(FLAGS_profile_summary_cutoff_cold, "profile_summary_cutoff_cold")};
  if (command.Has("profile_summary_hot_count")) options.hot_count = FLAGS_profile_summary_hot_count;
  if (command.Has("profile_summary_cold_count"))
    options.cold_count = FLAGS_profile_summary_cold_count;
  return options;
}

// --profile may name the unsymbolized form too.
std::vector<std::string> UnsymbolizedPaths(const CommandLine& command, const ReadOptions& read) {
  std::vector<std::string> paths = command.Values("unsymbolized_profile");
  if (!paths.empty() && command.Has("profile")) {
    Fail("--unsymbolized_profile and --profile cannot be mixed; convert them apart and merge");
  }
  const bool has_contexts = paths.empty() && std::ranges::any_of(read.paths, [](const auto& path) {
                              return path != "-" && IsRegularFile(path) &&
                                     LooksLikeUnsymbolizedContexts(MappedFile(path).bytes());
                            });
  return has_contexts ? read.paths : paths;
}

bool WantsDensity(const CommandLine& command) {
  return FLAGS_show_density || command.Has("profile_density_threshold");
}

}  // namespace

LlvmProfileOptions LlvmProfileOptionsFromFlags(const CommandLine& command) {
  LlvmProfileOptions options{.read = ReadOptionsFromFlags(command),
                             .use_call_chains = !FLAGS_ignore_stack_samples,
                             .use_probes = !FLAGS_use_dwarf_correlation,
                             .list_symbols = FLAGS_prof_sym_list,
                             .list_unsampled_functions = FLAGS_fill_zero_for_all_funcs,
                             .totals_are_sums = FLAGS_update_total_samples,
                             .trim_cold = FLAGS_trim_cold_profile,
                             .thresholds = ThresholdOptionsFromFlags(command),
                             .contexts = ContextOptionsFromFlags(command)};
  options.unsymbolized_paths = UnsymbolizedPaths(command, options.read);
  if (FLAGS_use_first_loadable_segment_as_base) options.address_base = AddressBase::kFirstSegment;
  if (!FLAGS_use_offset) options.address_base = AddressBase::kZero;
  if (command.Has("use_fs_discriminator")) options.flow_sensitive = FLAGS_use_fs_discriminator;
  CutoffFrom(FLAGS_profile_density_cutoff_hot, "profile_density_cutoff_hot");
  return options;
}

void WarnOfIdleFlags(const CommandLine& command, const LlvmProfileOptions& options,
                     bool has_contexts) {
  const auto needs = [&](bool is_met, const char* what, const std::string& flags) {
    if (!is_met) command.WarnOf({flags}, StrCat("without ", what));
  };
  const std::string of_pre_inliner =
      "csspgo_re* csspgo_preinliner_* sample_profile_* use_context_*";
  needs(!options.unsymbolized_paths.empty(), "the unsymbolized form", "use_offset use_first_*");
  needs(WantsDensity(command), "--show_density", "profile_density_cutoff_hot");
  if (!has_contexts) {
    needs(options.trim_cold, "calling contexts or --trim_cold_profile", "profile_summary_*");
    return needs(false, "calling contexts",
                 "csprof_* csspgo_* gen_cs_* compress_recursion infer_missing_frames "
                 "max_search_depth " +
                     of_pre_inliner);
  }
  command.WarnOf({"fill_zero_for_all_funcs"}, "with calling contexts");
  needs(options.contexts.pre_inline, "the pre-inliner", of_pre_inliner);
  needs(options.contexts.merge_cold, "--csprof_merge_cold_context", "csprof_max_cold_*");
  needs(FLAGS_infer_missing_frames, "--infer_missing_frames", "max_search_depth");
}

void ReportDensity(const SourceProfile& profile, const CommandLine& command,
                   Diagnostics& diagnostics) {
  if (!WantsDensity(command)) return;
  const double density = ProfileDensity(profile, FLAGS_profile_density_cutoff_hot);
  diagnostics.Note("functions with density >= ", Fixed(density, 1), " account for ",
                   Fixed(FLAGS_profile_density_cutoff_hot / 1e4, 2), "% of the counts");
  if (density > 0 && density < FLAGS_profile_density_threshold) {
    diagnostics.Warn("the profile would be better with ",
                     Fixed(FLAGS_profile_density_threshold / density, 1),
                     " times as many samples; record a longer run or sample more often");
  }
}

}  // namespace fdo
