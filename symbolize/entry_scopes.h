// The namespaces and classes that a unit's entries lie in. An entry does not name its parent.

#ifndef FDO_SYMBOLIZE_ENTRY_SCOPES_H_
#define FDO_SYMBOLIZE_ENTRY_SCOPES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbolize/dwarf_reader.h"

namespace fdo {

class EntryScopes {
 public:
  EntryScopes(UnitEntries& entries, const DwarfReader& reader);

  // The entry's `name` as a demangler prints it, such as "a::(anonymous namespace)::T::f".
  std::string Qualify(uint64_t offset, std::string_view name) const;

 private:
  struct Scope {
    uint64_t begin;
    uint64_t end;
    size_t parent;
    std::string_view name;
  };

  std::vector<Scope> scopes_;  // In the unit's order. The first is the unit.
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_ENTRY_SCOPES_H_
