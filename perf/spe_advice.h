// What is wrong with an SPE recording, and the perf flags that cure it.

#ifndef FDO_PERF_SPE_ADVICE_H_
#define FDO_PERF_SPE_ADVICE_H_

#include <string>
#include <vector>

#include "perf/spe_recording.h"

namespace fdo {

inline constexpr std::string_view kSpeRecipe = "perf record -e arm_spe/branch_filter=1,jitter=1/u";
inline constexpr std::string_view kSpeProcessCure =
    "record with ts_enable=1 in the event and with --switch-events, or with --per-thread";

// Whether the event keeps only some kinds of operation, such as branches or loads.
bool FiltersOperations(const RecordedEvent& spe);

// Each would skew a profile, and is a cause with its cure.
std::vector<std::string> SpeWarnings(const RecordedEvent& spe, const SpeTally& tally);

// "3 cut records, ...", or nothing.
std::string DescribeSkipped(const SpeTally& tally);

}  // namespace fdo

#endif  // FDO_PERF_SPE_ADVICE_H_
