#include "formats/gcov_format.h"

#include "base/error.h"

namespace fdo {

std::optional<GcovVersion> GcovVersionOf(uint64_t word) {
  for (const GcovVersion version :
       {GcovVersion::k1, GcovVersion::k2, GcovVersion::k3, GcovVersion::kLegacy}) {
    if (word == static_cast<uint32_t>(version)) return version;
  }
  return std::nullopt;
}

GcovVersion ParseGcovVersion(std::string_view text) {
  const std::optional<uint64_t> word = text.starts_with("0x") ? ParseHex(text) : ParseDecimal(text);
  if (const std::optional<GcovVersion> version = GcovVersionOf(word.value_or(0))) return *version;
  Fail("--gcov_version: there is no version ", Quote(text),
       "; use 1 for GCC 11 and older, 2 for GCC 12 to 15, 3 for GCC 16, or the legacy 0x3430372a");
}

std::string Describe(GcovVersion version) {
  switch (version) {
    case GcovVersion::k1:
      return "gcov version 1 (GCC 11 and older)";
    case GcovVersion::k2:
      return "gcov version 2 (GCC 12 to 15)";
    case GcovVersion::k3:
      return "gcov version 3 (GCC 16)";
    case GcovVersion::kLegacy:
      break;
  }
  return "legacy gcov version 0x3430372a";
}

}  // namespace fdo
