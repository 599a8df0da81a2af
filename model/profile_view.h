// A profile of any format as functions with counts at locations, for reports and comparisons.

#ifndef FDO_MODEL_PROFILE_VIEW_H_
#define FDO_MODEL_PROFILE_VIEW_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "model/block_profile.h"
#include "model/branch_profile.h"
#include "model/source_profile.h"

namespace fdo {

// What a Location stands for.
enum class KeyKind : uint8_t {
  kLines,
  kProbes,
  kCounters,       // The offset is the index of a counter.
  kAddresses,      // The offset is in bytes from the function's start.
  kBranches,       // The same, and the discriminator is the target's offset, or kLeavesFunction.
  kBlocks,         // As kBranches, with the numbers of blocks for offsets.
  kSampledBlocks,  // The offset is the number of a block.
};

// The branch's targets are the location's call targets.
inline constexpr uint32_t kLeavesFunction = UINT32_MAX;

struct ProfileView {
  std::string path = {};
  std::string format = {};
  KeyKind keys = KeyKind::kLines;
  bool totals_are_sums = true;  // LLVM's converters weigh totals by the size of the code.
  SourceProfile profile = {};
  std::map<std::pair<std::string, Location>, Count> mispredictions = {};

  bool keyed_by_address() const {
    return keys == KeyKind::kAddresses || keys == KeyKind::kBranches;
  }

  bool keyed_by_block() const {
    return keys == KeyKind::kBlocks || keys == KeyKind::kSampledBlocks;
  }

  // "12.3", "+0x1c", "+0x1c -> +0x40" or "block 3 -> 5".
  std::string Label(Location location) const;
};

// Branches that come from outside the binary count only as entries. Memory accesses are left out.
ProfileView ViewOfBranches(const BranchProfile& branches);
ProfileView ViewOfBlocks(const BlockProfile& blocks);

// "lines", "pseudo probes", "counters", "addresses", "branches" and so on.
std::string_view Describe(KeyKind keys);

}  // namespace fdo

#endif  // FDO_MODEL_PROFILE_VIEW_H_
