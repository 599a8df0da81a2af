// The addresses of an entry's code.
//
// This reads what compilers write for every inlined call: a pair of addresses, or a DWARF 5 list in
// the binary itself. LLVM reads all else, and says what is wrong with a damaged list.

#ifndef FDO_SYMBOLIZE_ENTRY_RANGES_H_
#define FDO_SYMBOLIZE_ENTRY_RANGES_H_

#include <llvm/Support/Error.h>

#include <string_view>
#include <vector>

#include "base/address.h"
#include "symbolize/unit_entries.h"

namespace fdo {

// Takes an entry's attributes, and keeps those that place its code.
class EntryRanges {
 public:
  void Note(const DwarfAttribute& attribute) {
    if (attribute.name == llvm::dwarf::DW_AT_low_pc) low_ = attribute;
    if (attribute.name == llvm::dwarf::DW_AT_high_pc) high_ = attribute;
    if (attribute.name == llvm::dwarf::DW_AT_ranges) list_ = attribute;
  }

  // Replaces `ranges`. `lists` is the binary's .debug_rnglists.
  llvm::Error Read(const DwarfEntry& entry, std::string_view lists,
                   std::vector<AddressRange>& ranges) const;

 private:
  bool ReadPair(llvm::DWARFUnit& unit, std::vector<AddressRange>& ranges) const;
  bool ReadList(const UnitEntries& owner, std::string_view lists,
                std::vector<AddressRange>& ranges) const;

  DwarfAttribute low_;
  DwarfAttribute high_;
  DwarfAttribute list_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_ENTRY_RANGES_H_
