// What became of the samples that were read.

#ifndef FDO_SAMPLES_SAMPLE_TALLY_H_
#define FDO_SAMPLES_SAMPLE_TALLY_H_

#include <cstdint>
#include <optional>

#include "base/count.h"
#include "base/diagnostics.h"

namespace fdo {

struct SampleTally {
  Count read = 0;
  Count unreadable = 0;
  Count other_events = 0;
  Count other_processes = 0;
  Count lost = 0;  // By the kernel, so not among those read.
  // The samples that touch a binary, which depends on the part of them that is used.
  Count with_hit = 0;
  Count with_branches = 0;
  Count as_operations = 0;  // Those of the last that are Arm SPE's.

  void Add(const SampleTally& other);
};

// Notes the figures, and warns if much was dropped.
void ReportTally(const SampleTally& tally, bool uses_branches, Diagnostics& diagnostics);

// Below these, a profile is mostly noise.
inline constexpr Count kFewBranches = 3000;
inline constexpr Count kFewPlainSamples = 300;
inline constexpr Count kFewBursts = 200;

// `bursts` is the number of moments that the branches were taken from, if each gave many stacks.
inline bool HasEnoughBranches(Count branches, std::optional<Count> bursts) {
  return branches >= kFewBranches && bursts.value_or(kFewBursts) >= kFewBursts;
}

}  // namespace fdo

#endif  // FDO_SAMPLES_SAMPLE_TALLY_H_
