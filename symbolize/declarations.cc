#include "symbolize/declarations.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

// Real chains have up to four links. The limit ends a cycle.
constexpr int kMaxLinks = 16;

// Folded functions share their code, and a mangled name spells out the name in the source.
// Empty if the function's own symbol is gone.
std::string_view SymbolFor(std::string_view name, const Function& function) {
  std::string_view stem = name.substr(0, name.find('<'));
  if (stem.starts_with('~')) stem.remove_prefix(1);
  const std::string mangled = StrCat(stem.size(), stem);
  for (const std::string_view wanted : {std::string_view(mangled), stem}) {
    const auto has_it = [&](std::string_view symbol) {
      return symbol.find(wanted) != std::string_view::npos;
    };
    if (has_it(function.name)) return function.name;
    const auto alias = std::ranges::find_if(function.aliases, has_it);
    if (alias != function.aliases.end()) return *alias;
  }
  const bool is_spelled_out = !stem.empty() &&
                              std::isalpha(static_cast<unsigned char>(stem[0])) != 0 &&
                              !stem.starts_with("operator");
  return is_spelled_out ? "" : function.name;
}

// Of the variants of a constructor or destructor among the function's symbols, the one that owns
// the code, which is C2 or D2 if that is there. Empty if it has no variant of `name` but itself.
std::string_view OwningVariant(std::string_view name, const Function& function) {
  const auto if_variant = [&](std::string_view symbol) {
    symbol = WithoutCloneSuffixes(symbol);
    return AreVariants(symbol, name) ? symbol : "";
  };
  std::string_view variant = if_variant(function.name);
  for (const std::string_view alias : function.aliases) {
    variant = std::max(variant, if_variant(alias));
  }
  return variant;
}

// Other languages have linkage names of their own that are not mangled as in C++.
bool IsGnuCOrCpp(llvm::DWARFUnit& unit, const DwarfReader& reader) {
  const auto producer = unit.getUnitDIE().find(dwarf::DW_AT_producer);
  return producer && reader.String(*producer).starts_with("GNU C");
}

DwarfEntry LastOrigin(DwarfEntry entry, DwarfReader& reader) {
  for (int link = 1; link < kMaxLinks; ++link) {
    const auto origin = entry.Find(dwarf::DW_AT_abstract_origin);
    const std::optional<DwarfEntry> next = origin ? reader.Follow(entry, *origin) : std::nullopt;
    if (!next) break;
    entry = *next;
  }
  return entry;
}

}  // namespace

Declarations::Declarations(DwarfReader& reader, bool with_files, SourceUnit& unit)
    : reader_(reader),
      storage_(unit.declarations),
      is_gcc_(unit.compiler.family == Compiler::Family::kGcc),
      is_gcc_lto_of_cpp_(unit.is_gcc_lto_of_cpp) {
  if (with_files || is_gcc_) files_.emplace(reader);
}

Declarations::Chain Declarations::ReadChain(DwarfEntry entry) {
  Chain chain;
  bool is_definition = true;
  for (int link = 0; link < kMaxLinks; ++link) {
    llvm::DWARFUnit& unit = entry.owner->unit();
    if (is_definition) chain.definition = {entry.owner, entry.offset};
    chain.root = entry;
    std::optional<DwarfEntry> next;
    entry.ForEachAttribute([&](const DwarfAttribute& attribute) {
      switch (attribute.name) {
        case dwarf::DW_AT_name:
          if (!chain.name) chain.name = {&unit, attribute};
          break;
        case dwarf::DW_AT_linkage_name:
        case dwarf::DW_AT_MIPS_linkage_name:
          chain.last_linkage_name = reader_.String(unit, attribute);
          if (chain.first_linkage_name.empty()) chain.first_linkage_name = chain.last_linkage_name;
          break;
        case dwarf::DW_AT_decl_line:
          if (!chain.line) chain.line = attribute.value;
          break;
        case dwarf::DW_AT_decl_file:
          if (!chain.file) chain.file = {&unit, attribute.value};
          break;
        case dwarf::DW_AT_object_pointer:
          if (!chain.line) chain.object_parameter = reader_.Follow(entry, attribute);
          break;
        case dwarf::DW_AT_artificial:
          chain.is_artificial = true;
          break;
        case dwarf::DW_AT_specification:
          is_definition = false;
          [[fallthrough]];
        case dwarf::DW_AT_abstract_origin:
          next = reader_.Follow(entry, attribute);
          break;
        default:
          break;
      }
    });
    if (!next) break;
    entry = *next;
  }
  return chain;
}

std::string_view Declarations::NameOf(const Chain& chain) const {
  return chain.name ? reader_.String(*chain.name->first, chain.name->second) : "";
}

// GCC gives a lambda's operator() no line, and counts from that of its closure type.
uint32_t Declarations::ClassLineOf(DwarfEntry parameter) {
  DwarfEntry entry = parameter;
  for (int link = 0; link < kMaxLinks; ++link) {
    const dwarf::Tag tag = entry.shape.tag;
    if (tag == dwarf::DW_TAG_structure_type || tag == dwarf::DW_TAG_class_type) {
      return entry.Find(dwarf::DW_AT_decl_line).value_or(DwarfAttribute()).value;
    }
    auto reference = entry.Find(dwarf::DW_AT_type);
    if (!reference) reference = entry.Find(dwarf::DW_AT_abstract_origin);
    const std::optional<DwarfEntry> next =
        reference ? reader_.Follow(entry, *reference) : std::nullopt;
    if (!next) break;
    entry = *next;
  }
  return 0;
}

Declaration& Declarations::Add(const Chain& chain) {
  Declaration& declaration = storage_.emplace_back();
  declaration.name = chain.first_linkage_name.empty() ? NameOf(chain) : chain.first_linkage_name;
  if (chain.last_linkage_name != chain.first_linkage_name) {
    declaration.origin_name = chain.last_linkage_name;
  }
  declaration.has_asm_label = !declaration.name.starts_with("_Z") &&
                              declaration.name != NameOf(chain) &&
                              IsGnuCOrCpp(chain.root.owner->unit(), reader_);
  if (is_gcc_lto_of_cpp_ && chain.first_linkage_name.empty()) {
    UnitEntries& entries = *chain.root.owner;
    std::string whole = scopes_.try_emplace(&entries, entries, reader_)
                            .first->second.Qualify(chain.root.offset, declaration.name);
    if (whole != declaration.name) declaration.origin_name = std::move(whole);
  }
  declaration.line = chain.line.value_or(0);
  if (!chain.line && chain.object_parameter) {
    declaration.line = ClassLineOf(*chain.object_parameter);
  }
  if (files_ && chain.file) {
    declaration.file = files_->PathOf(*chain.file->first, chain.file->second);
  }
  return declaration;
}

// For a function with no linkage name. A suffix marks a copy of what the user wrote, but is part
// of the name of what the compiler made, such as f._omp_fn.0 or a coroutine's f.Frame.actor.
void Declarations::NameAfterSymbol(const Chain& chain, const Function& symbol,
                                   Declaration& declaration) const {
  const std::string_view written = NameOf(chain);
  const std::string_view full = SymbolFor(written, symbol);
  if (full.empty()) return;
  const bool is_generated = chain.is_artificial || written.find('.') != std::string_view::npos;
  const std::string_view name =
      is_generated ? WithoutCloneSuffixes(full) : full.substr(0, full.find('.'));
  if (name.starts_with("_Z") || (is_generated && name.starts_with(written))) {
    declaration.name = name;
    declaration.origin_name.clear();
  } else if (declaration.name.empty()) {
    declaration.name = full;
  }
  if (const std::optional<size_t> digit = FindVariantDigit(name)) {
    declaration.name = std::max(name, OwningVariant(name, symbol));
    declaration.origin_name = name;
    declaration.origin_name[*digit] = '4';
  }
}

const Declaration& Declarations::OfFunction(const DwarfEntry& entry, const Function* symbol) {
  const Chain chain = ReadChain(entry);
  Declaration& declaration = Add(chain);
  if (!is_gcc_ && !chain.line) {
    const std::string_view whole = WholeOfOutlinedPart(chain.first_linkage_name);
    if (!whole.empty()) orphans_.emplace(whole, &declaration);
  }
  if (symbol == nullptr) return declaration;
  if (chain.first_linkage_name.empty()) {
    NameAfterSymbol(chain, *symbol, declaration);
  } else if (const std::string_view variant = OwningVariant(declaration.name, *symbol);
             !variant.empty() && declaration.name[*FindVariantDigit(variant)] == '4') {
    // With LTO, GCC's debug info gives only the unified name.
    declaration.origin_name = std::exchange(declaration.name, variant);
  }
  return declaration;
}

const Declaration& Declarations::OfInlinedCall(const DwarfEntry& call,
                                               const DwarfAttribute& origin) {
  const std::optional<DwarfEntry> entry = reader_.Follow(call, origin);
  if (!entry) reader_.info().sections.FailDamaged("an inlined call names no function");
  const Declaration*& known = inlined_[{entry->owner, entry->offset}];
  if (known == nullptr) {
    const Chain chain = ReadChain(*entry);
    Declaration& declaration = Add(chain);
    if (chain.first_linkage_name.empty()) unmangled_[chain.definition].push_back(&declaration);
    known = &declaration;
  }
  return *known;
}

void Declarations::NameInlinedStatics(std::span<const OutOfLineFunction> functions) {
  for (const auto& [entry, symbol] : functions) {
    if (unmangled_.empty()) return;
    if (symbol == nullptr || !symbol->name.starts_with("_Z")) continue;
    if (!entry.Has(dwarf::DW_AT_abstract_origin)) continue;
    // Few match, and a whole chain touches strings that are all over the file.
    const DwarfEntry definition = LastOrigin(entry, reader_);
    const auto found = unmangled_.find({definition.owner, definition.offset});
    if (found == unmangled_.end()) continue;
    const Chain chain = ReadChain(entry);
    for (Declaration* declaration : found->second) NameAfterSymbol(chain, *symbol, *declaration);
    unmangled_.erase(found);
  }
}

void Declarations::Adopt(const DwarfEntry& function) {
  if (function.Has(dwarf::DW_AT_declaration)) return;
  const Chain chain = ReadChain(function);
  if (!chain.line) return;
  const auto [first, last] = orphans_.equal_range(
      chain.first_linkage_name.empty() ? NameOf(chain) : chain.first_linkage_name);
  for (auto orphan = first; orphan != last; ++orphan) {
    *orphan->second = Add(chain);
    orphan->second->is_outlined = true;
  }
  orphans_.erase(first, last);
}

}  // namespace fdo
