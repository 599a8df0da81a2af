#include "symbolize/entry_scopes.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"

namespace fdo {

EntryScopes::EntryScopes(UnitEntries& entries, const DwarfReader& reader)
    : scopes_{{0, entries.end(), 0, ""}} {
  namespace dwarf = llvm::dwarf;
  std::vector<size_t> open = {0};  // For each entry above this one, its innermost scope.
  for (uint64_t offset = entries.begin(); offset < entries.end();) {
    const DwarfEntry entry = entries.At(offset);
    const dwarf::Tag tag = entry.shape.tag;
    offset = entries.After(entry);
    if (entry.shape.abbreviation == nullptr) {
      if (open.size() == 1) break;
      scopes_[open.back()].end = offset;
      open.pop_back();
    } else if (entry.shape.has_children) {
      open.push_back(open.back());
      const bool is_scope = tag == dwarf::DW_TAG_namespace || tag == dwarf::DW_TAG_class_type ||
                            tag == dwarf::DW_TAG_structure_type || tag == dwarf::DW_TAG_union_type;
      if (!is_scope || open.size() > kMaxInlineDepth) continue;
      const auto name = entry.Find(dwarf::DW_AT_name);
      scopes_.push_back({offset, entries.end(), open.back(),
                         name ? reader.String(entries.unit(), *name) : "<unnamed>"});
      open.back() = scopes_.size() - 1;
    }
  }
}

std::string EntryScopes::Qualify(uint64_t offset, std::string_view name) const {
  std::string whole(name);
  for (size_t i =
           std::ranges::upper_bound(scopes_, offset, {}, &Scope::begin) - scopes_.begin() - 1;
       i != 0; i = scopes_[i].parent) {
    if (offset < scopes_[i].end) whole = StrCat(scopes_[i].name, "::", whole);
  }
  constexpr std::string_view kUnnamed = "<unnamed>";
  for (size_t at = 0; (at = whole.find(kUnnamed, at)) != std::string::npos;) {
    whole.replace(at, kUnnamed.size(), "(anonymous namespace)");
  }
  return whole;
}

}  // namespace fdo
