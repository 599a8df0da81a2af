// Writes the sample profiles that clang's -fprofile-sample-use reads.

#ifndef FDO_FORMATS_LLVM_SAMPLE_WRITER_H_
#define FDO_FORMATS_LLVM_SAMPLE_WRITER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/source_profile.h"

namespace fdo {

enum class LlvmFormat : uint8_t { kText, kBinary, kExtBinary };

struct LlvmWriteOptions {
  LlvmFormat format = LlvmFormat::kText;
  // Only extbinary has these.
  bool compress = false;
  bool use_md5 = false;
  bool split_layout = false;  // Functions with and without inlinees go to separate sections.
  int jobs = 1;
};

// "text", "binary" or "extbinary".
std::string_view LlvmFormatName(LlvmFormat format);
std::optional<LlvmFormat> FindLlvmFormat(std::string_view name);

// For a --format flag: fails with the choices.
LlvmFormat ParseLlvmFormat(std::string_view name);

// Warns of what the format leaves out, and fails if it cannot hold this kind of profile.
std::string SerializeLlvmProfile(const SourceProfile& profile, const LlvmWriteOptions& options,
                                 Diagnostics& diagnostics);

// Its two halves. Text fails on a name that a reader would take for something else.
std::string SerializeLlvmText(const SourceProfile& profile, int jobs = 1);
std::string SerializeLlvmBinary(const SourceProfile& profile, const LlvmWriteOptions& options);

}  // namespace fdo

#endif  // FDO_FORMATS_LLVM_SAMPLE_WRITER_H_
