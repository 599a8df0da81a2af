// The file formats that profiles come in, and how to tell them apart.

#ifndef FDO_FORMATS_PROFILE_FORMAT_H_
#define FDO_FORMATS_PROFILE_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/mapped_file.h"
#include "formats/gcov_format.h"
#include "formats/llvm_sample_writer.h"

namespace fdo {

enum class ProfileFormat : uint8_t {
  kGcov,
  kLlvmSample,
  kFdata,
  kBoltYaml,
  kInstrumentedBinary,  // LLVM's raw and indexed counters.
  kInstrumentedText,
};

// Judges by the first bytes or lines.
std::optional<ProfileFormat> DetectProfileFormat(std::string_view bytes);

// Fails, saying what the file is instead, if it is no profile.
ProfileFormat FormatOf(const MappedFile& file);

inline bool HoldsSourceProfile(ProfileFormat format) {
  return format == ProfileFormat::kGcov || format == ProfileFormat::kLlvmSample;
}

// How a SourceProfile is stored: in a gcov version, or else in one of LLVM's formats.
struct SourceEncoding {
  std::optional<GcovVersion> gcov = {};
  LlvmWriteOptions llvm = {};
  GccFit fit = {};
  bool from_plain_samples = false;  // Only gcov says so.
  int gcov_jobs = 1;
};

// "gcov version 2 (GCC 12 to 15)" or "LLVM extbinary".
inline std::string Describe(const SourceEncoding& encoding) {
  return encoding.gcov ? Describe(*encoding.gcov)
                       : StrCat("LLVM ", LlvmFormatName(encoding.llvm.format));
}

// What the counts are keyed by. Profiles that differ in this cannot be added.
inline std::string_view DescribeKeys(const ProfileTraits& traits) {
  if (traits.context_sensitive) {
    return traits.probe_based ? "calling contexts and pseudo probes" : "calling contexts and lines";
  }
  return traits.probe_based ? "pseudo probes" : "lines";
}

}  // namespace fdo

#endif  // FDO_FORMATS_PROFILE_FORMAT_H_
