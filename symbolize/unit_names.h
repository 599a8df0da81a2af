// The compilation unit that each of some functions came from, without decoding its entries.

#ifndef FDO_SYMBOLIZE_UNIT_NAMES_H_
#define FDO_SYMBOLIZE_UNIT_NAMES_H_

#include <map>
#include <string>
#include <vector>

#include "symbolize/symbol_map.h"

namespace fdo {

struct UnitOfFunction {
  std::string name;             // The source file as it was named to the compiler; may be empty.
  bool shares_section = false;  // One of the unit's ranges holds other functions too.
};

// By entry address. Those of `entries` that have no debug info are left out.
std::map<ElfAddress, UnitOfFunction> FindUnits(const Binary& binary, const SymbolMap& symbols,
                                               std::vector<ElfAddress> entries, int jobs);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_UNIT_NAMES_H_
