// Tells the ranges of real code from those of code that the linker discarded.
//
// Debug info keeps describing discarded code, at address zero plus an offset or at a tombstone.
// In a position-independent binary such a range can lie on top of real functions.

#ifndef FDO_SYMBOLIZE_LIVE_CODE_H_
#define FDO_SYMBOLIZE_LIVE_CODE_H_

#include <algorithm>

#include "base/interval_map.h"
#include "symbolize/elf_file.h"
#include "symbolize/symbol_map.h"

namespace fdo {

class LiveCode {
 public:
  LiveCode(const ElfFile& elf, const SymbolMap& symbols)
      : symbols_(symbols), is_from_gold_(elf.FindSection(".note.gnu.gold-version") != nullptr) {
    for (const ElfSection& section : elf.sections()) {
      if (section.executable() && section.addresses.begin != 0) {
        sections_.Add(section.addresses, true);
      }
    }
    sections_.Freeze();
  }

  const SymbolMap& symbols() const { return symbols_; }

  bool InSection(AddressRange range) const {
    return range.begin < range.end && sections_.Find(range.begin) != nullptr &&
           sections_.Find(range.end - 1) != nullptr;
  }

  // For the range of a function or a unit, which cannot start in the middle of a symbol.
  bool HoldsFunctions(AddressRange range) const {
    if (!InSection(range)) return false;
    const Function* symbol = symbols_.Find(range.begin);
    return symbol == nullptr || symbol->end_is_a_guess ||
           std::ranges::find(symbol->ranges, range.begin, &AddressRange::begin) !=
               symbol->ranges.end();
  }

  // Whether the debug info of several functions is worth reading at `address`. gold drops the
  // symbol of a static function that it folds, and points its debug info at the code that stays. It
  // does that for every unit's copy of an inline function too, but those are weak.
  bool MayHoldFoldedFunctions(ElfAddress address) const {
    const Function* symbol = is_from_gold_ ? symbols_.Find(address) : nullptr;
    return symbol != nullptr && !symbol->is_weak;
  }

 private:
  const SymbolMap& symbols_;
  bool is_from_gold_;
  IntervalMap<bool> sections_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_LIVE_CODE_H_
