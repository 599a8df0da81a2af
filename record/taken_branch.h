#ifndef FDO_RECORD_TAKEN_BRANCH_H_
#define FDO_RECORD_TAKEN_BRANCH_H_

#include <cstdint>

#include "base/address.h"
#include "record/x86_decoder.h"

namespace fdo {

struct TakenBranch {
  RuntimeAddress from = 0;
  RuntimeAddress to = 0;
  RuntimeAddress stack_pointer = 0;  // After the branch.
  uint32_t register_hash = 0;        // Tells one passage from another.
  X86Kind kind = X86Kind::kJump;
  uint8_t size = 0;  // Of the instruction.
};

}  // namespace fdo

#endif  // FDO_RECORD_TAKEN_BRANCH_H_
