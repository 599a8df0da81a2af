#include "formats/llvm_sample_reader.h"

#include "formats/llvm_binary_reader.h"
#include "formats/llvm_text_reader.h"

namespace fdo {

std::optional<LlvmFormat> DetectLlvmFormat(std::string_view bytes) {
  if (const std::optional<LlvmFormat> format = DetectLlvmBinary(bytes)) return format;
  if (LooksLikeLlvmText(bytes)) return LlvmFormat::kText;
  return std::nullopt;
}

LlvmFileInfo AddLlvmProfile(std::string_view bytes, const std::string& path, Count weight,
                            SourceProfile& into) {
  return DetectLlvmBinary(bytes) ? AddLlvmBinary(bytes, path, weight, into)
                                 : AddLlvmText(bytes, path, weight, into);
}

SourceProfile ParseLlvmProfile(std::string_view bytes, const std::string& path) {
  SourceProfile profile;
  profile.traits = AddLlvmProfile(bytes, path, 1, profile).traits;
  return profile;
}

}  // namespace fdo
