#ifndef FDO_RECORD_LOG_TAKEN_BRANCH_H_
#define FDO_RECORD_LOG_TAKEN_BRANCH_H_

#include <cstdint>

#include "base/address.h"

namespace fdo {

enum class BranchKind : uint8_t { kConditionalJump, kJump, kCall, kReturn };

struct TakenBranch {
  RuntimeAddress from = 0;
  RuntimeAddress to = 0;
  RuntimeAddress stack_pointer = 0;  // After the branch.
  uint32_t register_hash = 0;        // Tells one passage from another.
  BranchKind kind = BranchKind::kJump;
  uint8_t size = 0;  // Of the instruction.
};

// Whether a stack with a call chain can end at `newest`. Unwinders drop a sample that was taken at
// a function's entry, on a return or on the instruction before one.
inline bool EndsInsideFunction(const TakenBranch& newest, const TakenBranch& next) {
  constexpr uint64_t kLongestInstruction = 15;
  const uint64_t run = next.from - newest.to;
  return (newest.kind == BranchKind::kConditionalJump || newest.kind == BranchKind::kReturn) &&
         run > (next.kind == BranchKind::kReturn ? kLongestInstruction : 0);
}

}  // namespace fdo

#endif  // FDO_RECORD_LOG_TAKEN_BRANCH_H_
