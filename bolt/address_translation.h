// The table that `llvm-bolt --enable-bat` leaves in an optimised binary, as of BOLT 19.
//
// A fragment is a function as BOLT wrote it, or a part that BOLT split from it. Its entries give,
// for each block and branch, the offset that it had in the original function.

#ifndef FDO_BOLT_ADDRESS_TRANSLATION_H_
#define FDO_BOLT_ADDRESS_TRANSLATION_H_

#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace fdo {

inline constexpr std::string_view kAddressTranslationSection = ".note.bolt_bat";

struct TranslatedFragment {
  struct Entry {
    uint32_t offset = 0;  // In the fragment. Blocks that BOLT emptied share one.
    uint32_t original = 0;
    bool is_branch = false;  // Otherwise it starts a block.
    uint32_t block_index = 0;
    uint64_t block_hash = 0;
  };

  ElfAddress address = 0;
  ElfAddress function = 0;  // The address of the function's main fragment.
  std::vector<Entry> entries;
  // Of the original function, in its main fragment alone.
  uint64_t hash = 0;
  uint32_t block_count = 0;
  std::vector<uint32_t> entry_points = {};  // The offsets of those besides 0.

  // The original offset of the last block or branch at or before `offset`. BOLT adds and removes
  // instructions, so no other instruction can be placed more exactly.
  uint64_t OriginalSource(uint64_t offset) const;

  // As OriginalSource, but keeps the distance from that entry.
  uint64_t OriginalTarget(uint64_t offset) const;
};

class AddressTranslation {
 public:
  AddressTranslation() = default;

  // `note` is the whole section; `path` names its binary in messages.
  AddressTranslation(std::string_view note, const std::string& path);

  // Null for a function that BOLT left as it was.
  const TranslatedFragment* FragmentAt(ElfAddress address) const;

  // In address order.
  const std::vector<TranslatedFragment>& fragments() const { return fragments_; }

 private:
  std::vector<TranslatedFragment> fragments_;
};

}  // namespace fdo

#endif  // FDO_BOLT_ADDRESS_TRANSLATION_H_
