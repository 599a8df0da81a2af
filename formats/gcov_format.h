// The file that GCC's -fauto-profile reads: its versions, tags and limits. docs/gcc.md has the
// layout.

#ifndef FDO_FORMATS_GCOV_FORMAT_H_
#define FDO_FORMATS_GCOV_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/count.h"
#include "model/name.h"

namespace fdo {

// Each GCC release takes exactly one.
enum class GcovVersion : uint32_t {
  k1 = 1,
  k2 = 2,
  k3 = 3,
  kLegacy = 0x3430372a,
};

inline constexpr uint32_t kGcovMagic = 0x67636461;
inline constexpr uint32_t kGcovSummaryTag = 0xa8000000;
inline constexpr uint32_t kGcovNamesTag = 0xaa000000;
inline constexpr uint32_t kGcovFunctionsTag = 0xac000000;
inline constexpr uint32_t kGcovModulesTag = 0xae000000;
inline constexpr uint32_t kGcovWorkingSetTag = 0xaf000000;
inline constexpr uint32_t kGcovWorkingSetEntries = 128;
inline constexpr uint32_t kGcovCallTargetKind = 7;
inline constexpr uint32_t kGcovNoFile = 0xffffffff;

// GCC reads neither the header's third word nor what follows the working set, so these are ours.
inline constexpr uint32_t kGcovPlainSamplesMark = 0x6e696c70;  // "plin"
inline constexpr uint32_t kGcovUnfittedTag = 0x65636e6f;       // "once"
inline constexpr uint32_t kGcovFitRepeats = 1;
inline constexpr uint32_t kGcovFitRaisesZeros = 2;

// All that gcc/fit.h needs, besides a profile, to make the file for GCC 15 or older.
struct GccFit {
  uint32_t major = 0;                       // With 0, the file holds the profile as it is.
  bool repeats = false;                     // Inlined functions also get a top level.
  Count least_total = 0;                    // Unless it has no more than this.
  std::unordered_set<Name> ambiguous = {};  // Or several functions have their name.
  // The C4 or D4 name of each variant, and the bare name of each that has scopes and no mangling.
  std::unordered_map<Name, Name> unified = {};
  bool raises_zeros = false;  // Those in loops, on which the release can crash.
};

// A key has 16 bits for the line offset and 16 for the discriminator.
inline constexpr uint32_t kGcovKeyFieldMask = 0xffff;

// GCC holds no larger count, and takes 2^63 and above for zero.
inline constexpr Count kMaxGcovCount = (Count{1} << 61) - 1;

std::optional<GcovVersion> GcovVersionOf(uint64_t word);

// The value of --gcov_version, in decimal or with 0x. Fails on any other.
GcovVersion ParseGcovVersion(std::string_view text);

// "gcov version 2 (GCC 12 to 15)".
std::string Describe(GcovVersion version);

// Whether strings are padded to, and measured in, words of four bytes.
inline bool HasWordStrings(GcovVersion version) {
  return version == GcovVersion::kLegacy || version == GcovVersion::k1;
}

}  // namespace fdo

#endif  // FDO_FORMATS_GCOV_FORMAT_H_
