// Addresses to functions, inline stacks and lines, from DWARF.

#ifndef FDO_ADDR2LINE_H_
#define FDO_ADDR2LINE_H_

#include <span>
#include <vector>

#include "base/diagnostics.h"
#include "code/sampled_code.h"
#include "symbolize/binary.h"
#include "symbolize/symbol_map.h"

namespace fdo {

struct Addr2lineOptions {
  bool with_files = false;  // Fill SourceMap::columns and Declaration::file.
  int jobs = 1;
};

// The functions that hold any of the sorted `addresses` and have debug info, with no instructions
// yet. Each unit that holds one is decoded once, on one worker, and no other unit is touched. Code
// that the linker folded belongs to one function. Fails if the binary has no debug info, or if the
// split debug info of all these functions is missing.
std::vector<SampledFunction> Addr2line(const Binary& binary, const SymbolMap& symbols,
                                       std::span<const ElfAddress> addresses,
                                       const Addr2lineOptions& options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_ADDR2LINE_H_
