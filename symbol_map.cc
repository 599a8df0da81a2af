#include "symbolize/symbol_map.h"

#include <elf.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <optional>
#include <tuple>

namespace fdo {
namespace {

struct CodeSymbol {
  std::string_view name;
  std::string_view parent;  // For a part that was split from a function.
  AddressRange range;
  uint32_t file;  // Which STT_FILE symbol a local one follows; 0 for the others.
  uint8_t rank;   // Among aliases, the lowest gives the function its name.
};

constexpr uint8_t kRankOfWeak = 1;

uint8_t RankOf(const ElfSymbol& symbol) {
  if (symbol.type == STT_GNU_IFUNC || symbol.name.ends_with(".localalias")) return 4;
  if (symbol.size == 0) return 3;
  return symbol.binding == STB_GLOBAL ? 0 : symbol.binding == STB_WEAK ? kRankOfWeak : 2;
}

// The name of the function that a part was split from; empty if `name` is not such a part.
std::string_view ParentName(std::string_view name) {
  const size_t before_number = name.find_last_not_of("0123456789");
  if (before_number < name.size() - 1 && name[before_number] == '.') {
    name = name.substr(0, before_number);
  }
  for (const std::string_view suffix : {".cold", ".__part", ".eh"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return {};
}

std::vector<CodeSymbol> SortedCodeSymbols(const std::vector<ElfSymbol>& symbols,
                                          const ElfFile& elf) {
  std::vector<CodeSymbol> code;
  code.reserve(symbols.size());
  uint32_t file = 1;
  for (const ElfSymbol& symbol : symbols) {
    if (symbol.type == STT_FILE) ++file;
    // clang gives the parts of a split function a size but no type.
    const bool is_part =
        symbol.type == STT_NOTYPE && symbol.size != 0 && !ParentName(symbol.name).empty();
    if (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC && !is_part) continue;
    if (symbol.section == SHN_UNDEF || symbol.name.empty() || !elf.OffsetOf(symbol.address))
      continue;
    const std::string_view name = symbol.name.substr(0, symbol.name.find('@'));
    code.push_back({name,
                    ParentName(name),
                    {symbol.address, symbol.address + symbol.size},
                    symbol.binding == STB_LOCAL ? file : 0,
                    RankOf(symbol)});
  }
  std::ranges::sort(code, [](const CodeSymbol& a, const CodeSymbol& b) {
    if (a.range.begin != b.range.begin) return a.range.begin < b.range.begin;
    return std::tie(a.rank, a.name, a.file) < std::tie(b.rank, b.name, b.file);
  });
  return code;
}

// Hand-written code often has no size. It then runs to the next function or its section's end.
ElfAddress EndOfUnsized(ElfAddress begin, ElfAddress next_function, const ElfFile& elf) {
  for (const ElfSection& section : elf.sections()) {
    if (section.executable() && section.addresses.Contains(begin)) {
      return std::min(next_function, section.addresses.end);
    }
  }
  return begin;
}

// Moves each part's range to its parent and leaves the part with no ranges.
void JoinParts(const std::vector<const CodeSymbol*>& symbols, std::vector<Function>& functions) {
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<size_t, 1>> parents;
  for (const CodeSymbol* symbol : symbols) {
    if (!symbol->parent.empty()) parents[symbol->parent];
  }
  if (parents.empty()) return;
  for (size_t i = 0; i < functions.size(); ++i) {
    const auto note = [&](std::string_view name) {
      if (const auto found = parents.find(name); found != parents.end()) found->second.push_back(i);
    };
    if (!symbols[i]->parent.empty()) continue;
    note(functions[i].name);
    std::ranges::for_each(functions[i].aliases, note);
  }
  for (size_t part = 0; part < functions.size(); ++part) {
    if (symbols[part]->parent.empty()) continue;
    const auto found = parents.find(symbols[part]->parent);
    if (found->second.empty()) continue;
    // Static functions share names, so prefer the one from the part's own file, then a global.
    const size_t parent = std::ranges::min(found->second, {}, [&](size_t candidate) {
      const uint32_t file = symbols[candidate]->file;
      return file == symbols[part]->file ? 0 : file == 0 ? 1 : 2;
    });
    std::vector<AddressRange>& ranges = functions[parent].ranges;
    ranges.insert(std::ranges::upper_bound(ranges, functions[part].ranges[0]),
                  functions[part].ranges[0]);
    functions[part].ranges.clear();
  }
}

}  // namespace

SymbolMap::SymbolMap(const Binary& binary) {
  const std::vector<ElfSymbol> symbols = binary.ReadSymbols();
  flow_sensitive_ = std::ranges::any_of(
      symbols, [](const ElfSymbol& symbol) { return symbol.name == "__llvm_fs_discriminator__"; });

  const std::vector<CodeSymbol> code = SortedCodeSymbols(symbols, binary.elf());
  std::vector<const CodeSymbol*> naming;  // For each function.
  functions_.reserve(code.size());
  for (size_t i = 0; i < code.size();) {
    const CodeSymbol& first = code[i];
    Function function{first.name, {}, first.range.begin, {first.range}};
    function.is_weak = first.rank == kRankOfWeak;
    for (++i; i < code.size() && code[i].range.begin == function.entry; ++i) {
      function.aliases.push_back(code[i].name);
    }
    if (first.range.size() == 0) {
      if (!functions_.empty() && functions_.back().Contains(function.entry)) continue;
      const ElfAddress next = i < code.size() ? code[i].range.begin : kExternalAddress;
      function.end_is_a_guess = true;
      function.ranges[0].end = EndOfUnsized(function.entry, next, binary.elf());
    }
    functions_.push_back(std::move(function));
    naming.push_back(&first);
  }
  JoinParts(naming, functions_);
  std::erase_if(functions_, [](const Function& function) { return function.ranges.empty(); });
  for (size_t i = 0; i < functions_.size(); ++i) {
    for (const AddressRange range : functions_[i].ranges) by_address_.Add(range, i);
  }
  by_address_.Freeze();
}

const Function* SymbolMap::Find(ElfAddress address) const {
  const auto* entry = by_address_.Find(address);
  return entry == nullptr ? nullptr : &functions_[entry->value];
}

std::vector<const Function*> SymbolMap::HotFunctions(std::span<const ElfAddress> addresses) const {
  std::vector<const Function*> hot;
  for (const ElfAddress address : addresses) {
    if (!hot.empty() && hot.back()->Contains(address)) continue;
    if (const Function* function = Find(address)) hot.push_back(function);
  }
  std::ranges::sort(hot);
  hot.erase(std::unique(hot.begin(), hot.end()), hot.end());
  return hot;
}

}  // namespace fdo
