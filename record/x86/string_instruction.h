// MOVS, STOS, LODS, CMPS and SCAS, which reach too much memory to be translated.

#ifndef FDO_RECORD_X86_STRING_INSTRUCTION_H_
#define FDO_RECORD_X86_STRING_INSTRUCTION_H_

#include "record/x86/decoder.h"
#include "record/x86/machine.h"
#include "record/x86/shadow_memory.h"

namespace fdo {

// A very long instruction is left unfinished, as an interrupt would leave it.
enum class StringOutcome : uint8_t { kDone, kUnfinished, kFault };

StringOutcome RunString(const X86Instruction& instruction, Machine& machine, ShadowMemory& memory);

}  // namespace fdo

#endif  // FDO_RECORD_X86_STRING_INSTRUCTION_H_
