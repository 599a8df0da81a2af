// Turns the sum of sample profiles into what the user asked to have written.

#include "base/error.h"
#include "gcc/bootstrap.h"
#include "merge/merge_profiles.h"
#include "model/merge.h"
#include "model/trim.h"
#include "model/walk.h"
#include "profile_writer.h"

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

// Does not depend on the order of the inputs.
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
    std::erase_if(profile.graphs.functions,
                  [&](const auto& one) { return shape.strip(one.first.name); });
    diagnostics.Note("--strip_symbols_regex removed ",
                     Plural(StripFunctions(profile, shape.strip), "function"),
                     traits.md5_names ? "; the names are MD5 hashes" : "");
  }
  if (shape.max_inlinees_per_location > 0) {
    LimitInlineesPerLocation(profile, shape.max_inlinees_per_location);
  }
  if (shape.max_call_targets > 0) LimitCallTargets(profile, shape.max_call_targets);
  if (shape.cold_fraction > 0) {
    const Count least = ShareOfAll(shape.cold_fraction, profile);
    const auto is_cold = [&](const auto& entry) { return entry.second.total <= least; };
    diagnostics.Note("--sample_threshold_frac removed ",
                     Plural(std::erase_if(profile.functions, is_cold), "function"));
  }
}

// Returns whether any count stands at the limit of the encoding.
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

}  // namespace

void WriteSampleSum(ProfileSum& sum, const std::string& output, const MergeOptions& options,
                    Diagnostics& diagnostics) {
  if (sum.had_vtables) diagnostics.Warn("the vtable counts are left out; llvm-profdata keeps them");
  if (sum.flow_sensitivities.size() > 1) {
    diagnostics.Warn("only some inputs have flow-sensitive discriminators, so they come from ",
                     "different builds; the output is marked as flow-sensitive");
  }
  if (sum.source.traits.md5_names && sum.had_plain_names) {
    diagnostics.Note("some inputs have MD5 names, so all names are hashed");
  }
  SourceEncoding encoding = ChooseEncoding(sum, options, diagnostics);
  SourceProfile& profile = sum.source;
  const bool may_be_empty =
      profile.functions.empty() && options.gcov_version && !BootstrapCompilerOf(output).empty();
  if (encoding.gcov != GcovVersion::k3) DropFiles(profile);
  ShapeProfile(profile, options, diagnostics);
  if (encoding.gcov == GcovVersion::k3) JoinFunctionsWithoutFile(profile);
  if (may_be_empty) {
    diagnostics.Warn(output, " is left empty, like its inputs, so that GCC's bootstrap goes on");
  } else if (profile.functions.empty()) {
    Fail("the merged profile has no functions; check the inputs, and any flag that removes some");
  }
  for (const GcovVersion version : sum.gcov_versions) {
    ConvertProfile(profile, version, encoding, diagnostics);
  }
  if (sum.had_llvm_samples) ConvertProfile(profile, {}, encoding, diagnostics);
  WarnOfOverflow(ClampCounts(profile, encoding), diagnostics);
  WriteProfile(output, profile, encoding, diagnostics, [&](SourceProfile& fitted) {
    Diagnostics said_before;
    ShapeProfile(fitted, options, said_before);
  });
}

}  // namespace fdo
