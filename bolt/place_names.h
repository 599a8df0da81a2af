// Addresses in the recorded binary to the places that a profile names.

#ifndef FDO_BOLT_PLACE_NAMES_H_
#define FDO_BOLT_PLACE_NAMES_H_

#include <unordered_map>
#include <vector>

#include "bolt/address_translation.h"
#include "bolt/function_table.h"
#include "model/branch_profile.h"

namespace fdo {

// Undoes BOLT's moves and splits. Only functions that a place was asked for get a symbol.
class PlaceNames {
 public:
  PlaceNames(const FunctionTable& table, const AddressTranslation& translation)
      : table_(table), translation_(translation) {}

  // `function` holds `address`, or is null for the unknown place.
  CodePlace Source(const BoltFunction* function, ElfAddress address);
  CodePlace Target(const BoltFunction* function, ElfAddress address);

  // The symbol that the offsets of `function` count from.
  uint32_t Symbol(const BoltFunction* function) { return Resolve(function).symbol; }

  // By symbol; null for the unknown place.
  const std::vector<const BoltFunction*>& functions() const { return named_; }

  // For BranchProfile::symbols.
  std::vector<BranchSymbol> Symbols(LocalNames style) const;

 private:
  struct Resolved {
    uint32_t symbol = 0;
    const TranslatedFragment* fragment = nullptr;
  };

  Resolved Resolve(const BoltFunction* function);

  const FunctionTable& table_;
  const AddressTranslation& translation_;
  std::unordered_map<const BoltFunction*, Resolved> resolved_;
  std::vector<const BoltFunction*> named_;  // By symbol; a split function is here repeatedly.
};

}  // namespace fdo

#endif  // FDO_BOLT_PLACE_NAMES_H_
