#include "symbolize/declarations.h"

#include <algorithm>
#include <utility>

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

// Real chains have up to four links. The limit ends a cycle.
constexpr int kMaxLinks = 16;

// Without what the optimiser appended, such as ".isra.0". Empty if `symbol` is not mangled.
std::string_view MangledName(std::string_view symbol) {
  return symbol.starts_with("_Z") ? symbol.substr(0, symbol.find('.')) : "";
}

// Folded functions share their code, and a mangled name spells out the name in the source.
std::string_view SymbolFor(std::string_view name, const Function& function) {
  const std::string_view stem = name.substr(0, name.find('<'));
  if (function.name.find(stem) != std::string_view::npos) return function.name;
  const auto alias = std::ranges::find_if(function.aliases, [&](std::string_view symbol) {
    return symbol.find(stem) != std::string_view::npos;
  });
  return alias == function.aliases.end() ? function.name : *alias;
}

// With LTO, GCC's debug info gives only the unified name (C4, D4) of a constructor or destructor.
// Returns the variant that owns the code, which is C2 or D2 if that is among its symbols.
std::string_view VariantOf(std::string_view unified, const Function& function) {
  const auto if_variant = [&](std::string_view symbol) {
    const std::string_view name = MangledName(symbol);
    const size_t at = std::ranges::mismatch(name, unified).in1 - name.begin();
    const bool is_variant = name.size() == unified.size() && at < name.size() &&
                            unified[at] == '4' && name[at] <= '2' &&
                            std::string_view("CD").find(name[at - 1]) != std::string_view::npos &&
                            name.substr(at + 1) == unified.substr(at + 1);
    return is_variant ? name : "";
  };
  std::string_view variant = if_variant(function.name);
  for (const std::string_view alias : function.aliases)
    variant = std::max(variant, if_variant(alias));
  return variant;
}

// Other languages have linkage names of their own that are not mangled as in C++.
bool IsGnuCOrCpp(llvm::DWARFUnit& unit, const DwarfReader& reader) {
  const auto producer = unit.getUnitDIE().find(dwarf::DW_AT_producer);
  return producer && reader.String(*producer).starts_with("GNU C");
}

}  // namespace

Declarations::Declarations(DwarfReader& reader, bool with_files, std::deque<Declaration>& storage)
    : reader_(reader), storage_(storage) {
  if (with_files) files_.emplace(reader);
}

Declarations::Chain Declarations::ReadChain(DwarfEntry entry) {
  Chain chain;
  for (int link = 0; link < kMaxLinks; ++link) {
    chain.root = {entry.unit, entry.entry.getOffset()};
    chain.root_unit = entry.unit;
    std::optional<DwarfEntry> next;
    for (const llvm::DWARFAttribute& attribute : entry.die().attributes()) {
      const llvm::DWARFFormValue& value = attribute.Value;
      switch (attribute.Attr) {
        case dwarf::DW_AT_name:
          if (chain.name.empty()) chain.name = reader_.String(value);
          break;
        case dwarf::DW_AT_linkage_name:
        case dwarf::DW_AT_MIPS_linkage_name:
          chain.last_linkage_name = reader_.String(value);
          if (chain.first_linkage_name.empty()) chain.first_linkage_name = chain.last_linkage_name;
          break;
        case dwarf::DW_AT_decl_line:
          if (!chain.line) chain.line = value.getRawUValue();
          break;
        case dwarf::DW_AT_decl_file:
          if (!chain.file) chain.file = {entry.unit, value.getRawUValue()};
          break;
        case dwarf::DW_AT_object_pointer:
          if (!chain.line) chain.object_parameter = reader_.Follow(entry, value);
          break;
        case dwarf::DW_AT_abstract_origin:
        case dwarf::DW_AT_specification:
          next = reader_.Follow(entry, value);
          break;
        default:
          break;
      }
    }
    if (!next) break;
    entry = *next;
  }
  return chain;
}

// GCC gives a lambda's operator() no line, and counts from that of its closure type.
uint32_t Declarations::ClassLineOf(DwarfEntry parameter) {
  DwarfEntry entry = parameter;
  for (int link = 0; link < kMaxLinks; ++link) {
    const dwarf::Tag tag = entry.entry.getTag();
    if (tag == dwarf::DW_TAG_structure_type || tag == dwarf::DW_TAG_class_type) {
      return dwarf::toUnsigned(entry.die().find(dwarf::DW_AT_decl_line), 0);
    }
    const auto reference = entry.die().find({dwarf::DW_AT_type, dwarf::DW_AT_abstract_origin});
    const std::optional<DwarfEntry> next =
        reference ? reader_.Follow(entry, *reference) : std::nullopt;
    if (!next) break;
    entry = *next;
  }
  return 0;
}

Declaration& Declarations::Add(const Chain& chain) {
  Declaration& declaration = storage_.emplace_back();
  declaration.name = chain.first_linkage_name.empty() ? chain.name : chain.first_linkage_name;
  if (chain.last_linkage_name != chain.first_linkage_name) {
    declaration.origin_name = chain.last_linkage_name;
  }
  declaration.has_asm_label = declaration.name != chain.name &&
                              !declaration.name.starts_with("_Z") &&
                              IsGnuCOrCpp(*chain.root_unit, reader_);
  declaration.line = chain.line.value_or(0);
  if (!chain.line && chain.object_parameter) {
    declaration.line = ClassLineOf(*chain.object_parameter);
  }
  if (files_ && chain.file) {
    declaration.file = files_->PathOf(*chain.file->first, chain.file->second);
  }
  return declaration;
}

const Declaration& Declarations::OfFunction(const DwarfEntry& entry, const Function* symbol) {
  const Chain chain = ReadChain(entry);
  Declaration& declaration = Add(chain);
  if (chain.first_linkage_name.empty() && symbol != nullptr) {
    const std::string_view name = SymbolFor(chain.name, *symbol);
    if (const std::string_view mangled = MangledName(name); !mangled.empty()) {
      declaration.name = mangled;
    } else if (declaration.name.empty()) {
      declaration.name = name;
    }
  }
  if (symbol != nullptr && declaration.name.starts_with("_Z")) {
    if (const std::string_view variant = VariantOf(declaration.name, *symbol); !variant.empty()) {
      declaration.origin_name = std::exchange(declaration.name, variant);
    }
  }
  return declaration;
}

const Declaration& Declarations::OfInlinedCall(const DwarfEntry& call,
                                               const llvm::DWARFFormValue& origin) {
  const std::optional<DwarfEntry> entry = reader_.Follow(call, origin);
  if (!entry) reader_.info().sections.FailDamaged("an inlined call names no function");
  const Declaration*& known = inlined_[{entry->unit, entry->entry.getOffset()}];
  if (known == nullptr) {
    const Chain chain = ReadChain(*entry);
    Declaration& declaration = Add(chain);
    if (chain.first_linkage_name.empty()) unmangled_[chain.root].push_back(&declaration);
    known = &declaration;
  }
  return *known;
}

void Declarations::NameInlinedStatics(std::span<const OutOfLineFunction> functions) {
  for (const auto& [entry, symbol] : functions) {
    if (unmangled_.empty()) return;
    const std::string_view mangled = MangledName(symbol);
    if (mangled.empty() || !entry.Has(dwarf::DW_AT_abstract_origin)) continue;
    const auto found = unmangled_.find(ReadChain(entry).root);
    if (found == unmangled_.end()) continue;
    for (Declaration* declaration : found->second) declaration->name = mangled;
    unmangled_.erase(found);
  }
}

}  // namespace fdo
