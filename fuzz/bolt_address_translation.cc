#include <algorithm>

#include "bolt/address_translation.h"
#include "fuzz/fuzz_input.h"

void fdo::FuzzOne(std::string_view bytes) {
  const AddressTranslation translation(bytes, "fuzz");
  for (const TranslatedFragment& fragment : translation.fragments()) {
    if (translation.FragmentAt(fragment.function) == nullptr) std::abort();
    if (!std::ranges::is_sorted(fragment.entries, {}, &TranslatedFragment::Entry::offset)) {
      std::abort();
    }
    for (const TranslatedFragment::Entry& entry : fragment.entries) {
      if (fragment.OriginalSource(entry.offset) != fragment.OriginalTarget(entry.offset)) {
        std::abort();
      }
    }
  }
}
