#include "formats/llvm_sample_writer.h"

#include "base/error.h"

namespace fdo {
namespace {

void CheckKindFits(const ProfileTraits& traits, const LlvmWriteOptions& options) {
  if (options.format == LlvmFormat::kBinary &&
      (traits.context_sensitive || traits.probe_based || traits.pre_inlined)) {
    Fail(
        "--format=binary cannot hold calling contexts, pseudo probes or inlining decisions; use "
        "--format=extbinary or --format=text");
  }
  if (options.format == LlvmFormat::kExtBinary && options.split_layout &&
      traits.context_sensitive) {
    Fail("the split layout has no table of calling contexts; leave out --split_layout");
  }
}

void WarnOfLosses(const SourceProfile& profile, const LlvmWriteOptions& options,
                  Diagnostics& diagnostics) {
  const auto lose = [&](bool present, std::string_view what) {
    if (!present) return;
    diagnostics.Warn("the ", LlvmFormatName(options.format), " format has no place for ", what,
                     "; use --format=extbinary");
  };
  lose(!profile.symbol_list.empty(), "the symbol list");
  lose(profile.traits.partial, "the mark of a partial profile");
  lose(profile.traits.flow_sensitive, "the mark of flow-sensitive discriminators");
  lose(profile.traits.md5_names, "the mark of MD5 names, so clang will match no function");
  lose(options.compress, "--compress");
  lose(options.use_md5, "--use_md5");
  lose(options.split_layout, "--split_layout");
}

}  // namespace

std::string_view LlvmFormatName(LlvmFormat format) {
  if (format == LlvmFormat::kText) return "text";
  return format == LlvmFormat::kBinary ? "binary" : "extbinary";
}

std::optional<LlvmFormat> FindLlvmFormat(std::string_view name) {
  for (const LlvmFormat format : {LlvmFormat::kText, LlvmFormat::kBinary, LlvmFormat::kExtBinary}) {
    if (name == LlvmFormatName(format)) return format;
  }
  return std::nullopt;
}

LlvmFormat ParseLlvmFormat(std::string_view name) {
  const std::optional<LlvmFormat> format = FindLlvmFormat(name);
  if (!format) Fail("unknown --format ", Quote(name), "; use text, binary or extbinary");
  return *format;
}

std::string SerializeLlvmProfile(const SourceProfile& profile, const LlvmWriteOptions& options,
                                 Diagnostics& diagnostics) {
  CheckKindFits(profile.traits, options);
  if (options.format != LlvmFormat::kExtBinary) WarnOfLosses(profile, options, diagnostics);
  return options.format == LlvmFormat::kText ? SerializeLlvmText(profile, options.jobs)
                                             : SerializeLlvmBinary(profile, options);
}

}  // namespace fdo
