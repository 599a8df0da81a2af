#ifndef FDO_CODE_INSTRUCTION_H_
#define FDO_CODE_INSTRUCTION_H_

#include <cstdint>

#include "base/address.h"

namespace fdo {

// How an instruction passes control on.
enum class Flow : uint8_t {
  kNext,
  kConditionalJump,
  kJump,
  kIndirectJump,
  kCall,
  kIndirectCall,
  kReturn,
  kTrap,     // Such as ud2: nothing follows it.
  kInvalid,  // Bytes that could not be decoded.
};

struct Instruction {
  ElfAddress address = 0;
  ElfAddress target = 0;  // Of a direct jump or call.
  uint8_t size = 0;
  Flow flow = Flow::kInvalid;

  ElfAddress end() const { return address + size; }
  bool is_call() const { return flow == Flow::kCall || flow == Flow::kIndirectCall; }

  // Whether it is always a taken branch, so that no range can continue past it.
  bool always_branches() const { return flow >= Flow::kJump && flow <= Flow::kReturn; }
};

}  // namespace fdo

#endif  // FDO_CODE_INSTRUCTION_H_
