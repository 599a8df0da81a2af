// A unit's debugging information entries, read in place.
//
// LLVM reads the unit's header and abbreviations. Its reader of entries works out the size of each
// anew, and builds a checked object for every value, which was a third of a large conversion. Here
// most entries are stepped over by a size that is known from their abbreviation.

#ifndef FDO_SYMBOLIZE_UNIT_ENTRIES_H_
#define FDO_SYMBOLIZE_UNIT_ENTRIES_H_

#include <llvm/DebugInfo/DWARF/DWARFAbbreviationDeclaration.h>
#include <llvm/DebugInfo/DWARF/DWARFUnit.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_cursor.h"

namespace fdo {

class UnitEntries;

// What the entries with one abbreviation share.
struct EntryShape {
  static constexpr uint16_t kVaries = 0xffff;

  const llvm::DWARFAbbreviationDeclaration* abbreviation = nullptr;  // Null ends a list of entries.
  llvm::dwarf::Tag tag = llvm::dwarf::DW_TAG_null;
  uint16_t size = 0;  // Of the attributes.
  bool has_children : 1 = false;
  bool has_code : 1 = false;  // DW_AT_low_pc or DW_AT_ranges.
  bool has_line : 1 = false;  // DW_AT_decl_line.
  bool has_sibling : 1 = false;
  bool ends_in_sibling : 1 = false;  // As a DW_FORM_ref4, which is how GCC writes it.
};

struct DwarfAttribute {
  llvm::dwarf::Attribute name = llvm::dwarf::DW_AT_lo_user;
  llvm::dwarf::Form form = llvm::dwarf::DW_FORM_lo_user;
  uint64_t value = 0;   // As stored: a number, an offset or an index. 0 for blocks and strings.
  uint64_t offset = 0;  // Of the value, in the section.
};

struct DwarfEntry {
  UnitEntries* owner = nullptr;
  uint64_t offset = 0;      // In the section.
  uint64_t attributes = 0;  // Where they start.
  EntryShape shape;

  bool Has(llvm::dwarf::Attribute name) const {
    return shape.abbreviation->findAttributeIndex(name).has_value();
  }
  std::optional<DwarfAttribute> Find(llvm::dwarf::Attribute name) const;

  // Calls `visit(attribute)` for each, and returns where they end.
  template <class Visit>
  uint64_t ForEachAttribute(Visit visit) const;
};

// Nothing outside the unit is read. Damage throws an Error that names `source`.
class UnitEntries {
 public:
  // `source` must outlive this.
  UnitEntries(llvm::DWARFUnit& unit, std::string_view source);

  llvm::DWARFUnit& unit() const { return unit_; }
  std::endian byte_order() const { return order_; }
  uint64_t begin() const { return begin_; }
  uint64_t end() const { return bytes_.size(); }

  // The entry at `offset`, which is below end(). It may be the null entry that ends a list.
  DwarfEntry At(uint64_t offset) {
    const auto first = static_cast<uint8_t>(bytes_[offset]);
    const auto second = static_cast<uint8_t>(offset + 1 < end() ? bytes_[offset + 1] : 0x80);
    const bool is_long = first >= 0x80;
    const size_t code = is_long ? (first & 0x7f) | second << 7 : first;
    if (code < shapes_.size() && (code == 0 || shapes_[code].abbreviation != nullptr)) {
      return {this, offset, offset + 1 + static_cast<uint64_t>(is_long), shapes_[code]};
    }
    return WithNewShape(offset);
  }

  // The entry that a reference names; nothing if `offset` has none.
  std::optional<DwarfEntry> Target(uint64_t offset);

  // Where the next entry starts: its first child, if it has children.
  uint64_t After(const DwarfEntry& entry) const {
    const uint64_t next = entry.attributes + entry.shape.size;
    return entry.shape.size != EntryShape::kVaries && next <= end() ? next : SkipAttributes(entry);
  }

  // Where the entry says that its children end, or 0. `after` is After(entry).
  uint64_t SiblingOf(const DwarfEntry& entry, uint64_t after) const {
    if (entry.shape.ends_in_sibling) return start_ + Load<uint32_t>(&bytes_[after - 4], order_);
    const auto sibling =
        entry.shape.has_sibling ? entry.Find(llvm::dwarf::DW_AT_sibling) : std::nullopt;
    return sibling && sibling->form != llvm::dwarf::DW_FORM_ref_addr ? start_ + sibling->value : 0;
  }

 private:
  friend DwarfEntry;
  using Field = llvm::DWARFAbbreviationDeclaration::AttributeSpec;
  static constexpr uint8_t kNoFixedSize = 0xff;

  // Moves `at` past the value.
  DwarfAttribute Read(const Field& field, uint64_t& at) const {
    DwarfAttribute attribute{field.Attr, field.Form, 0, at};
    const uint8_t size = field.Form < sizes_.size() ? sizes_[field.Form] : kNoFixedSize;
    if (size == 0) {
      attribute.value = field.isImplicitConst() ? field.getImplicitConstValue() : 1;
    } else if (size <= 8 && at + 8 <= end() && order_ == std::endian::little) {
      attribute.value = Load<uint64_t>(&bytes_[at]) & ~uint64_t{0} >> (64 - 8 * size);
      at += size;
    } else {
      at = ReadAnyForm(attribute);
    }
    return attribute;
  }

  uint64_t ReadAnyForm(DwarfAttribute& attribute) const;
  uint64_t SkipAttributes(const DwarfEntry& entry) const;
  DwarfEntry WithNewShape(uint64_t offset);
  EntryShape ShapeOf(const llvm::DWARFAbbreviationDeclaration& abbreviation) const;
  const llvm::DWARFAbbreviationDeclaration* AbbreviationWith(uint64_t code) const;
  uint8_t SizeOf(llvm::dwarf::Form form) const;
  ByteCursor CursorAt(uint64_t offset) const;

  llvm::DWARFUnit& unit_;
  std::string_view source_;
  std::string_view bytes_;  // The section, up to the end of the unit.
  std::endian order_;
  uint64_t start_;  // Of the header.
  uint64_t begin_;  // Of the entries.
  std::array<uint8_t, llvm::dwarf::DW_FORM_addrx4 + 1> sizes_;
  std::vector<EntryShape> shapes_;  // By code, as they are met. Only codes of one or two bytes.
};

template <class Visit>
uint64_t DwarfEntry::ForEachAttribute(Visit visit) const {
  uint64_t at = attributes;
  for (const auto& field : shape.abbreviation->attributes()) visit(owner->Read(field, at));
  return at;
}

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_UNIT_ENTRIES_H_
