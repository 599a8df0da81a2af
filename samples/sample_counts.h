// Everything that the recordings say about one binary, reduced to distinct entries.

#ifndef FDO_SAMPLES_SAMPLE_COUNTS_H_
#define FDO_SAMPLES_SAMPLE_COUNTS_H_

#include <cstdint>
#include <vector>

#include "base/address.h"
#include "base/count.h"
#include "model/values.h"

namespace fdo {

// A node of the context tree. Flat profiles have the root alone.
using ContextId = uint32_t;
inline constexpr ContextId kRootContext = 0;

// Straight-line code that ran between two taken branches. It is as recorded: nothing has yet
// checked that it runs forwards or that the code allows it.
struct RangeCount {
  ElfAddress first = 0;
  ElfAddress last = 0;  // The address of the last instruction, which is included.
  Count count = 0;
  ContextId context = kRootContext;

  friend bool operator==(const RangeCount&, const RangeCount&) = default;
};

// A taken branch. One end may be kExternalAddress.
struct BranchCount {
  ElfAddress from = 0;
  ElfAddress to = 0;
  Count count = 0;
  Count mispredicted = 0;
  Count unfollowed = 0;  // How often no range began here, as for the newest entry of a stack.
  ContextId context = kRootContext;

  friend bool operator==(const BranchCount&, const BranchCount&) = default;
};

// Plain samples of one instruction.
struct HitCount {
  ElfAddress address = 0;
  Count count = 0;

  friend bool operator==(const HitCount&, const HitCount&) = default;
};

// How often an instruction had one value.
struct ValueCount {
  ElfAddress address = 0;
  ValueKind kind = ValueKind::kSize;
  uint32_t value = 0;
  Count count = 0;

  friend bool operator==(const ValueCount&, const ValueCount&) = default;
};

// Has either ranges and branches, perhaps with values, or hits.
struct SampleCounts {
  std::vector<RangeCount> ranges;
  std::vector<BranchCount> branches;
  std::vector<HitCount> hits;
  std::vector<ValueCount> values = {};

  bool empty() const { return ranges.empty() && branches.empty() && hits.empty(); }
  bool has_branches() const { return !ranges.empty() || !branches.empty(); }

  // Sorts each list by context and then address, and adds up repeats. Readers return this form.
  void Normalize();

  // Adds `other`'s counts. Both must be normalized, and the sum is too.
  void Merge(const SampleCounts& other);

  // Every address in the binary that an entry names, sorted and distinct.
  std::vector<ElfAddress> Addresses() const;

  friend bool operator==(const SampleCounts&, const SampleCounts&) = default;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_SAMPLE_COUNTS_H_
