// Where the jump tables of x86-64 functions lead.
//
// A case that the one above it falls into starts a block even if no sample shows a jump to it. But
// a block start too many makes BOLT discard the function's whole profile, so in doubt we omit one.

#ifndef FDO_CODE_JUMP_TABLES_H_
#define FDO_CODE_JUMP_TABLES_H_

#include <vector>

#include "symbolize/symbol_map.h"

namespace fdo {

class SampledCode;
struct SampledFunction;

struct JumpTable {
  ElfAddress address = 0;
  std::vector<ElfAddress> targets;  // In the table's order, with repeats.
  std::vector<ElfAddress> jumps;    // The instructions that seem to jump through it; maybe none.
};

// The tables that `function`, one of `code`, uses. If it is one part of a function that the
// compiler split, targets may be in the other parts.
std::vector<JumpTable> FindJumpTables(const SampledFunction& function, const SampledCode& code,
                                      const SymbolMap& symbols, const ElfFile& elf);

}  // namespace fdo

#endif  // FDO_CODE_JUMP_TABLES_H_
