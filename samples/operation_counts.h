// Single operations, as Arm SPE samples them: each says what one instruction did, and no more.
// code/operation_flow.h turns them into the ranges and branches that the converters take.

#ifndef FDO_SAMPLES_OPERATION_COUNTS_H_
#define FDO_SAMPLES_OPERATION_COUNTS_H_

#include <cstdint>
#include <vector>

#include "base/address.h"
#include "base/count.h"

namespace fdo {

// Any address may be kExternalAddress.
struct SampledOperation {
  enum class Kind : uint8_t { kOther, kTaken, kNotTaken };

  ElfAddress address = 0;
  Kind kind = Kind::kOther;
  ElfAddress target = kExternalAddress;  // Of a taken branch.
  // Where the last taken branch landed, so the code from there to `address` ran straight through.
  ElfAddress previous_target = kExternalAddress;

  friend auto operator<=>(const SampledOperation&, const SampledOperation&) = default;
};

struct OperationCount {
  SampledOperation operation;
  Count count = 0;
  Count mispredicted = 0;
};

// Of one binary.
struct OperationCounts {
  std::vector<OperationCount> entries;  // Sorted and distinct.
  Count branches = 0;                   // The sum of those in the binary.
  // How many of those are from recordings that sample every other operation at the same rate.
  Count unfiltered_branches = 0;

  bool empty() const { return entries.empty(); }

  // `other`'s entries may be in any order.
  void Merge(const OperationCounts& other);
};

}  // namespace fdo

#endif  // FDO_SAMPLES_OPERATION_COUNTS_H_
