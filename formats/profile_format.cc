#include "formats/profile_format.h"

#include "base/line_reader.h"
#include "formats/bolt_yaml.h"
#include "formats/fdata.h"
#include "formats/gcov_reader.h"
#include "formats/llvm_instrumented_layout.h"
#include "formats/llvm_sample_reader.h"
#include "perf/open_recording.h"
#include "samples/text_samples.h"

namespace fdo {
namespace {

bool IsUtf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

std::string WhatItIsInstead(const MappedFile& file) {
  const std::string_view bytes = file.bytes();
  const std::optional<std::string_view> line = LineReader(bytes, file.path()).Next();
  if (!line) return "is empty; make it again, or leave it out";
  if (bytes.starts_with("\177ELF")) return "is a program, not a profile; name the profile instead";
  if (bytes.starts_with("FDOOUTLN")) {
    return "is an outline, not a profile; name the profile that it was written beside";
  }
  if (bytes.starts_with("\x1f\x8b") || bytes.starts_with("\x28\xb5\x2f\xfd") ||
      bytes.starts_with("\3757zXZ")) {
    return "is compressed; unpack it first";
  }
  if (bytes.starts_with("\x82\xe4\xd0\xb1")) {
    return "is in LLVM's former compact binary format; convert it with llvm-profdata 16 or older";
  }
  if (*line == "---") return "is YAML, but has no header as BOLT's profiles do; check the path";
  if (LooksLikeRecording(bytes) || LooksLikeTextSamples(bytes)) {
    return "is a recording, not a profile; convert it with create_gcov, create_llvm_prof or "
           "create_fdata, or add recordings with sample_merger";
  }
  return StrCat("starts with ", Quote(*line),
                ", which is no gcov, LLVM or .fdata profile; check the path and that the file is "
                "whole");
}

}  // namespace

std::optional<ProfileFormat> DetectProfileFormat(std::string_view bytes) {
  if (LooksLikeGcov(bytes)) return ProfileFormat::kGcov;
  if (LooksLikeRawCounters(bytes) || LooksLikeIndexedCounters(bytes)) {
    return ProfileFormat::kInstrumentedBinary;
  }
  if (IsUtf16(bytes) || bytes.starts_with("PERFILE2")) return std::nullopt;
  if (LooksLikeBoltYaml(bytes)) return ProfileFormat::kBoltYaml;
  if (DetectLlvmFormat(bytes)) return ProfileFormat::kLlvmSample;
  if (LooksLikeFdata(bytes)) return ProfileFormat::kFdata;
  if (LooksLikeTextCounters(bytes)) return ProfileFormat::kInstrumentedText;
  return std::nullopt;
}

ProfileFormat FormatOf(const MappedFile& file) {
  const std::optional<ProfileFormat> format = DetectProfileFormat(file.bytes());
  if (!format) Fail(file.path(), ": ", WhatItIsInstead(file));
  return *format;
}

}  // namespace fdo
