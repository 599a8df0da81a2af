// One walk over a unit's entries, for the sampled functions and the calls inlined into them.

#ifndef FDO_SYMBOLIZE_FUNCTION_FINDER_H_
#define FDO_SYMBOLIZE_FUNCTION_FINDER_H_

#include <span>
#include <vector>

#include "symbolize/declarations.h"
#include "symbolize/dwarf_reader.h"
#include "symbolize/live_code.h"
#include "symbolize/source_function.h"

namespace fdo {

struct ScopeRange {
  AddressRange range;
  ScopeId scope;
};

struct FoundFunction {
  SourceFunction sampled;  // With scopes, but no spans yet.
  std::vector<ScopeRange> inlined;
};

struct FoundFunctions {
  std::vector<FoundFunction> functions;
  std::vector<ElfAddress> unclaimed;  // The addresses that are in none of them.
  bool has_declaration_lines = false;
};

// `addresses` are sorted. Of several functions at one address, the first has it, unless the
// linker may have folded them.
FoundFunctions FindFunctions(UnitEntries& entries, std::span<const ElfAddress> addresses,
                             const DwarfSections& sections, const LiveCode& live,
                             Declarations& declarations);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_FUNCTION_FINDER_H_
