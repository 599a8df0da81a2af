// The distribution of a profile's counts, from which compilers decide what is hot.
//
// A cutoff is a share of the sum of all body counts, in parts per million. Its threshold is the
// smallest count that is needed to reach that share, going from the largest count down.

#ifndef FDO_MODEL_SUMMARY_H_
#define FDO_MODEL_SUMMARY_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>

#include "model/source_profile.h"

namespace fdo {

// The cutoffs that LLVM's binary formats and gcov version 3 record.
inline constexpr std::array<uint32_t, 16> kStandardCutoffs = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};
inline constexpr uint32_t kHotCutoff = 990000;
inline constexpr uint32_t kColdCutoff = 999999;

// The bits of FunctionProfile::attributes.
inline constexpr uint32_t kWasInlined = 1;
inline constexpr uint32_t kShouldBeInlined = 2;
inline constexpr uint32_t kDuplicatedIntoBase =
    4;  // The callee's own profile has these counts too.

struct CountThreshold {
  Count min_count = 0;
  uint64_t locations = 0;  // How many have at least that count.
};

struct ProfileSummary {
  Count total = 0;  // Of the body counts, inlinees included.
  Count max_count = 0;
  Count max_head = 0;
  uint64_t locations = 0;
  uint64_t functions = 0;
  std::map<Count, uint64_t, std::greater<>> locations_by_count;

  CountThreshold Threshold(uint32_t cutoff) const;

  // LLVM takes counts at or above the first to be hot, and at or below the second to be cold.
  Count hot_threshold() const { return Threshold(kHotCutoff).min_count; }
  Count cold_threshold() const { return Threshold(kColdCutoff).min_count; }
};

// As in LLVM, a function's contexts are added up first, so that splitting counts by caller does not
// lower the thresholds.
ProfileSummary Summarize(const SourceProfile& profile);

}  // namespace fdo

#endif  // FDO_MODEL_SUMMARY_H_
