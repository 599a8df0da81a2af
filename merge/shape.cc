#include "merge/shape.h"

#include "model/trim.h"
#include "model/walk.h"

namespace fdo {
namespace {

// Every program has functions of these names, so their sum across programs describes none.
void EmptyInitializers(SourceProfile& profile) {
  for (auto& [context, function] : profile.functions) {
    if (context.function.str().starts_with("__cxx_global_var_init") ||
        context.function.str().starts_with("_GLOBAL__sub_I_")) {
      function = {.checksum = function.checksum};
    }
  }
}

}  // namespace

SourceEncoding ChooseEncoding(const ProfileSum& sum, const MergeOptions& options,
                              Diagnostics& diagnostics) {
  const bool needs_extbinary =
      options.use_md5 || options.compress.value_or(false) || options.split_layout.value_or(false) ||
      options.partial.value_or(false) || options.flow_sensitive.value_or(false);
  const bool follows_inputs = options.format.empty();
  if (follows_inputs ? options.gcov_version || !sum.had_llvm_samples : options.format == "gcov") {
    if (options.use_md5 || options.compress == true || options.split_layout == true) {
      diagnostics.Warn("gcov has no place for --compress, --use_md5 or --split_layout");
    }
    SourceEncoding encoding = sum.encoding;
    encoding.gcov = options.gcov_version.value_or(encoding.gcov.value_or(GcovVersion::k2));
    encoding.gcov_jobs = options.jobs;
    if (!options.gcov_version && !sum.encoding.gcov) {
      diagnostics.Note("each GCC reads one gcov version; choose another with --gcov_version");
    }
    return encoding;
  }

  const LlvmWriteOptions& inputs = sum.encoding.llvm;
  const LlvmFormat format = !follows_inputs   ? ParseLlvmFormat(options.format)
                            : needs_extbinary ? LlvmFormat::kExtBinary
                                              : inputs.format;
  const bool inherits = format == LlvmFormat::kExtBinary;
  return {.llvm = {.format = format,
                   .compress = options.compress.value_or(inherits && inputs.compress),
                   .use_md5 = options.use_md5,
                   .split_layout = options.split_layout.value_or(inherits && inputs.split_layout)}};
}

void ShapeProfile(SourceProfile& profile, const MergeOptions& options, Diagnostics& diagnostics) {
  const ShapeOptions& shape = options.shape;
  ProfileTraits& traits = profile.traits;
  traits.partial = options.partial.value_or(traits.partial);
  traits.flow_sensitive = options.flow_sensitive.value_or(traits.flow_sensitive);
  if (!shape.keep_symbol_list) profile.symbol_list.clear();
  if (!shape.keep_initializers) EmptyInitializers(profile);
  // This comes before stripping because it makes new top-level profiles.
  if (shape.max_inline_depth > 0) LimitInlineDepth(profile, shape.max_inline_depth);
  if (shape.strip) {
    diagnostics.Note("--strip_symbols_regex removed ",
                     Plural(StripFunctions(profile, shape.strip), "function"),
                     traits.md5_names ? "; the names are MD5 hashes" : "");
  }
  if (shape.max_inlinees_per_location > 0) {
    LimitInlineesPerLocation(profile, shape.max_inlinees_per_location);
  }
  if (shape.max_call_targets > 0) LimitCallTargets(profile, shape.max_call_targets);
  if (shape.cold_fraction > 0) {
    diagnostics.Note("--sample_threshold_frac removed ",
                     Plural(DropColdFunctions(profile, shape.cold_fraction), "function"));
  }
}

bool ClampCounts(SourceProfile& profile, const SourceEncoding& encoding) {
  // gcov stores no totals, so theirs do not matter.
  if (encoding.gcov) {
    ForEachInstance(profile, [](const std::string&, FunctionProfile& each) { each.total = 0; });
  }
  const Count limit = encoding.gcov ? kMaxGcovCount : kMaxCount;
  bool reached = false;
  ForEachCount(profile, [&](Count& count) {
    reached |= count >= limit;
    count = std::min(count, limit);
  });
  return reached;
}

}  // namespace fdo
