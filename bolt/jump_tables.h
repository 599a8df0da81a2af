// Where the jump tables of x86-64 functions lead.
//
// A case that the one above it falls into starts a block even if no sample shows a jump to it. But
// a block start too many makes BOLT discard the function's whole profile, so in doubt we omit one.

#ifndef FDO_BOLT_JUMP_TABLES_H_
#define FDO_BOLT_JUMP_TABLES_H_

#include <vector>

#include "bolt/decoded_code.h"

namespace fdo {

// The targets of every table that `function` uses, sorted. They may be in its other parts.
std::vector<ElfAddress> JumpTableTargets(const DecodedFunction& function, const DecodedCode& code,
                                         const FunctionTable& functions, const ElfFile& elf);

}  // namespace fdo

#endif  // FDO_BOLT_JUMP_TABLES_H_
