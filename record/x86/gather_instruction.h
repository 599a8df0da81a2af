// Vector gathers and scatters, which have an address for each element and cannot be translated.

#ifndef FDO_RECORD_X86_GATHER_INSTRUCTION_H_
#define FDO_RECORD_X86_GATHER_INSTRUCTION_H_

#include "record/x86/decoder.h"
#include "record/x86/machine.h"
#include "record/x86/shadow_memory.h"

namespace fdo {

// False on a fault.
bool RunGatherOrScatter(const X86Instruction& instruction, Machine& machine, ShadowMemory& memory);

}  // namespace fdo

#endif  // FDO_RECORD_X86_GATHER_INSTRUCTION_H_
