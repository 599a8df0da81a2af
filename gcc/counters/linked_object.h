// Whether the code of a binary is that of the object beside a file of notes.
//
// Nothing ties notes to a binary, and an edit or another flag may leave every line in its place.
// But the compilation that wrote the notes also wrote an object, which the linker hardly changes.

#ifndef FDO_GCC_COUNTERS_LINKED_OBJECT_H_
#define FDO_GCC_COUNTERS_LINKED_OBJECT_H_

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "symbolize/symbol_map.h"

namespace fdo {

class LinkedObject {
 public:
  enum class Verdict : uint8_t { kSame, kUnknown, kOtherCopy, kDifferent };

  explicit LinkedObject(const std::string& notes_path);

  // kUnknown if the object is gone, was built for LTO, or has been built again without notes.
  // kOtherCopy if the code differs, but the linker was free to take it from elsewhere.
  Verdict Compare(const Function& function, const ElfFile& binary, const SymbolMap& symbols) const;

 private:
  std::optional<ElfFile> elf_;
  std::vector<ElfSymbol> symbols_;
  std::unordered_map<std::string_view, const ElfSymbol*> by_name_;
  std::map<std::pair<uint32_t, uint64_t>, ElfRelocation> relocations_;  // By section and offset.
};

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_LINKED_OBJECT_H_
