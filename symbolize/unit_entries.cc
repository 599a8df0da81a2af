#include "symbolize/unit_entries.h"

#include <llvm/DebugInfo/DWARF/DWARFDebugAbbrev.h>

#include <algorithm>

namespace fdo {

namespace dwarf = llvm::dwarf;

std::optional<DwarfAttribute> DwarfEntry::Find(dwarf::Attribute name) const {
  uint64_t at = attributes;
  for (const auto& field : shape.abbreviation->attributes()) {
    const DwarfAttribute attribute = owner->Read(field, at);
    if (attribute.name == name) return attribute;
  }
  return std::nullopt;
}

UnitEntries::UnitEntries(llvm::DWARFUnit& unit, std::string_view source)
    : unit_(unit),
      source_(source),
      bytes_(unit.getDebugInfoExtractor().getData().take_front(unit.getNextUnitOffset())),
      order_(unit.isLittleEndian() ? std::endian::little : std::endian::big),
      start_(unit.getOffset()),
      begin_(start_ + unit.getHeaderSize()) {
  for (size_t form = 0; form < sizes_.size(); ++form) {
    sizes_[form] = SizeOf(static_cast<dwarf::Form>(form));
  }
}

uint8_t UnitEntries::SizeOf(dwarf::Form form) const {
  if (form == dwarf::DW_FORM_implicit_const) return 0;
  return dwarf::getFixedFormByteSize(form, unit_.getFormParams()).value_or(kNoFixedSize);
}

ByteCursor UnitEntries::CursorAt(uint64_t offset) const {
  ByteCursor cursor(bytes_, source_, order_);
  cursor.Seek(offset);
  return cursor;
}

const llvm::DWARFAbbreviationDeclaration* UnitEntries::AbbreviationWith(uint64_t code) const {
  const llvm::DWARFAbbreviationDeclarationSet* all = unit_.getAbbreviations();
  return all == nullptr || code > UINT32_MAX ? nullptr : all->getAbbreviationDeclaration(code);
}

EntryShape UnitEntries::ShapeOf(const llvm::DWARFAbbreviationDeclaration& abbreviation) const {
  EntryShape shape{&abbreviation, abbreviation.getTag()};
  shape.has_children = abbreviation.hasChildren();
  for (const Field& field : abbreviation.attributes()) {
    const uint8_t size = field.Form < sizes_.size() ? sizes_[field.Form] : SizeOf(field.Form);
    shape.size = size == kNoFixedSize ? EntryShape::kVaries
                                      : std::min<int>(shape.size + size, EntryShape::kVaries);
    shape.has_code |= field.Attr == dwarf::DW_AT_low_pc || field.Attr == dwarf::DW_AT_ranges;
    shape.has_line |= field.Attr == dwarf::DW_AT_decl_line;
    shape.has_sibling |= field.Attr == dwarf::DW_AT_sibling;
    shape.ends_in_sibling = field.Attr == dwarf::DW_AT_sibling && field.Form == dwarf::DW_FORM_ref4;
  }
  return shape;
}

DwarfEntry UnitEntries::WithNewShape(uint64_t offset) {
  constexpr uint64_t kCodesInTwoBytes = 1 << 14;
  ByteCursor cursor = CursorAt(offset);
  const uint64_t code = cursor.Uleb128();
  DwarfEntry entry{this, offset, cursor.offset(), {}};
  if (code == 0) return entry;
  const llvm::DWARFAbbreviationDeclaration* abbreviation = AbbreviationWith(code);
  if (abbreviation == nullptr) CursorAt(offset).FailDamaged("an entry has no abbreviation");
  entry.shape = ShapeOf(*abbreviation);
  if (code < kCodesInTwoBytes) {
    if (code >= shapes_.size()) shapes_.resize(code + 1);
    shapes_[code] = entry.shape;
  }
  return entry;
}

std::optional<DwarfEntry> UnitEntries::Target(uint64_t offset) {
  if (offset < begin_ || offset >= end()) return std::nullopt;
  const DwarfEntry entry = At(offset);
  return entry.shape.abbreviation != nullptr ? std::optional(entry) : std::nullopt;
}

uint64_t UnitEntries::SkipAttributes(const DwarfEntry& entry) const {
  return entry.ForEachAttribute([](const DwarfAttribute&) {});
}

uint64_t UnitEntries::ReadAnyForm(DwarfAttribute& attribute) const {
  ByteCursor cursor = CursorAt(attribute.offset);
  while (attribute.form == dwarf::DW_FORM_indirect) {
    attribute.form = static_cast<dwarf::Form>(cursor.Uleb128());
    attribute.offset = cursor.offset();
  }
  switch (attribute.form) {
    case dwarf::DW_FORM_block:
    case dwarf::DW_FORM_exprloc:
      cursor.Skip(cursor.Uleb128());
      break;
    case dwarf::DW_FORM_block1:
      cursor.Skip(cursor.U8());
      break;
    case dwarf::DW_FORM_block2:
      cursor.Skip(cursor.U16());
      break;
    case dwarf::DW_FORM_block4:
      cursor.Skip(cursor.U32());
      break;
    case dwarf::DW_FORM_string:
      cursor.Skip(bytes_.substr(cursor.offset()).find('\0'));
      cursor.Skip(1);
      break;
    case dwarf::DW_FORM_sdata:
      attribute.value = cursor.Sleb128();
      break;
    case dwarf::DW_FORM_udata:
    case dwarf::DW_FORM_ref_udata:
    case dwarf::DW_FORM_strx:
    case dwarf::DW_FORM_addrx:
    case dwarf::DW_FORM_loclistx:
    case dwarf::DW_FORM_rnglistx:
    case dwarf::DW_FORM_GNU_addr_index:
    case dwarf::DW_FORM_GNU_str_index:
      attribute.value = cursor.Uleb128();
      break;
    case dwarf::DW_FORM_LLVM_addrx_offset:
      attribute.value = cursor.Uleb128() << 32;
      attribute.value |= cursor.U32();
      break;
    default: {
      const uint8_t size = SizeOf(attribute.form);
      if (size == kNoFixedSize) cursor.FailDamaged("an attribute has an unknown form");
      const std::string_view bytes = cursor.Bytes(size);
      attribute.value = size == 0 ? 1 : 0;
      for (size_t i = 0; i < size && size <= 8; ++i) {
        const auto byte =
            static_cast<uint8_t>(bytes[order_ == std::endian::big ? i : size - 1 - i]);
        attribute.value = attribute.value << 8 | byte;
      }
    }
  }
  return cursor.offset();
}

}  // namespace fdo
