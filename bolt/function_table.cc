#include "bolt/function_table.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_set>

#include "base/count.h"
#include "base/text.h"

namespace fdo {
namespace {

// The null symbol, for functions that have none.
constexpr uint32_t kNoSymbol = 0;

bool IsFunction(const ElfSymbol& symbol) { return symbol.type == STT_FUNC; }
bool IsLocal(const ElfSymbol& symbol) { return symbol.binding == STB_LOCAL; }
bool IsLabel(const ElfSymbol& symbol) { return symbol.type == STT_NOTYPE && IsLocal(symbol); }

bool IsMappingSymbol(const ElfSymbol& symbol) {
  const std::string_view name = symbol.name.substr(0, symbol.name.find('.'));
  return IsLabel(symbol) && (name == "$x" || name == "$d");
}

// A separate debug file may number its sections differently, so this goes by address.
IntervalMap<uint32_t> CodeSections(const ElfFile& elf) {
  IntervalMap<uint32_t> sections;
  for (const ElfSection& section : elf.sections()) {
    if (section.executable() && elf.OffsetOf(section.addresses.begin)) {
      sections.Add(section.addresses, section.index);
    }
  }
  sections.Freeze();
  return sections;
}

}  // namespace

FunctionTable::FunctionTable(const Binary& binary)
    : symbols_(binary.ReadSymbols()), stubs_(FindPltStubs(binary.elf())) {
  SortCodeSymbols(binary.elf());
  std::vector<BoltFunction> functions = GroupSymbols();
  const auto start = [](const BoltFunction& function) { return function.code.begin; };
  const auto first_stub = std::ssize(functions);
  for (const PltStub& stub : stubs_) {
    functions.push_back({{stub.address, stub.address}, stub.section, {}, &stub});
  }
  std::ranges::stable_sort(functions.begin() + first_stub, functions.end(), {}, start);
  std::ranges::inplace_merge(functions, functions.begin() + first_stub, {}, start);
  functions.erase(std::ranges::unique(functions, {}, start).begin(), functions.end());

  // Code of no stated size runs to the next function.
  for (size_t i = 0; i < functions.size(); ++i) {
    AddressRange& code = functions[i].code;
    if (code.size() == 0) code.end = kExternalAddress;
    if (i + 1 < functions.size()) code.end = std::min(code.end, functions[i + 1].code.begin);
    code.end = std::min(code.end, binary.elf().sections()[functions[i].section].addresses.end);
    functions_.Add(code, functions[i]);
  }
  functions_.Freeze();
}

// Leaves in each code symbol's `section` the index that the section has in `elf`.
void FunctionTable::SortCodeSymbols(const ElfFile& elf) {
  const IntervalMap<uint32_t> sections = CodeSections(elf);
  std::map<ElfAddress, const ElfSymbol*> mapping_symbols;
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    ElfSymbol& symbol = symbols_[index];
    if (symbol.type == STT_FILE) file_symbols_.push_back(index);
    if (symbol.type == STT_FILE || symbol.type == STT_SECTION || symbol.type == STT_TLS ||
        symbol.section == SHN_UNDEF || symbol.section == SHN_ABS || symbol.name.empty() ||
        symbol.name == "__hot_start" || symbol.name == "__hot_end") {
      continue;
    }
    const auto* section = sections.Find(symbol.address);
    if (section == nullptr) continue;
    symbol.section = section->value;
    if (IsMappingSymbol(symbol)) {
      mapping_symbols[symbol.address] = &symbol;
    } else {
      code_symbols_.push_back(index);
    }
  }
  std::ranges::sort(code_symbols_, {}, [&](uint32_t index) {
    return std::tuple(symbols_[index].address, !IsFunction(symbols_[index]), index);
  });
  ElfAddress next = kExternalAddress;
  for (auto at = mapping_symbols.rbegin(); at != mapping_symbols.rend(); next = at++->first) {
    const ElfAddress end = std::min(next, elf.sections()[at->second->section].addresses.end);
    if (at->second->name.starts_with("$d")) data_.Add({at->first, end}, true);
  }
  data_.Freeze();
}

std::vector<BoltFunction> FunctionTable::GroupSymbols() {
  std::vector<BoltFunction> functions;
  for (const uint32_t& index : code_symbols_) {
    const ElfSymbol& symbol = symbols_[index];
    const AddressRange code{symbol.address, SaturatingAdd(symbol.address, symbol.size)};
    BoltFunction* last = functions.empty() ? nullptr : &functions.back();
    if (last != nullptr && last->code.begin == code.begin) {
      if (!IsFunction(symbol)) continue;
      last->symbols = {last->symbols.data(), &index + 1};
      last->code.end = std::max(last->code.end, code.end);
    } else if (last != nullptr && last->section == symbol.section &&
               (last->code.Contains(code.begin) || (last->code.size() == 0 && IsLabel(symbol)))) {
      if (!symbol.name.starts_with(".L")) inner_symbols_.push_back(code.begin);
    } else {
      functions.push_back({code, symbol.section, {&index, 1}});
    }
  }
  return functions;
}

std::string_view FunctionTable::FileOf(uint32_t symbol) const {
  if (!IsLocal(symbols_[symbol]) || !IsFunction(symbols_[symbol])) return {};
  const auto after = std::ranges::upper_bound(file_symbols_, symbol);
  return after == file_symbols_.begin() ? "" : symbols_[after[-1]].name;
}

uint32_t FunctionTable::NamingSymbol(const BoltFunction& function, LocalNames style) const {
  if (function.stub != nullptr) {
    const BoltFunction* resolver =
        function.stub->name.empty() ? Find(function.stub->resolver) : nullptr;
    return resolver == nullptr || resolver->symbols.empty() ? kNoSymbol : resolver->symbols[0];
  }
  for (const uint32_t symbol : function.symbols) {
    if (style == LocalNames::kWithFile && !FileOf(symbol).empty()) return symbol;
  }
  return function.symbols[0];
}

// Returns a number for each local symbol that shares a name with one of `wanted`, by index.
std::vector<uint32_t> FunctionTable::NumberLocals(std::span<const uint32_t> wanted,
                                                  LocalNames style) const {
  std::unordered_set<std::string_view> names;
  for (const uint32_t index : wanted) {
    if (index != kNoSymbol && IsLocal(symbols_[index])) names.insert(symbols_[index].name);
  }
  struct Namesake {
    std::string_view name;
    std::string_view file;
    ElfAddress order;
    uint32_t index;
  };
  std::vector<Namesake> namesakes;
  for (uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfSymbol& symbol = symbols_[index];
    if (!IsLocal(symbol) || symbol.type == STT_FILE || symbol.type == STT_TLS ||
        symbol.address == 0 || !names.contains(symbol.name)) {
      continue;
    }
    // BOLT counts by the original addresses. Once it has moved the functions, the order of the
    // symbol table is what is left of theirs.
    namesakes.push_back(style == LocalNames::kWithFile
                            ? Namesake{symbol.name, FileOf(index), 0, index}
                            : Namesake{symbol.name, "", symbol.address, index});
  }
  std::ranges::sort(namesakes, {}, [](const Namesake& symbol) {
    return std::tie(symbol.name, symbol.file, symbol.order, symbol.index);
  });
  std::vector<uint32_t> numbers(symbols_.size());
  const Namesake* last = nullptr;
  for (const Namesake& symbol : namesakes) {
    const bool same = last != nullptr && last->name == symbol.name && last->file == symbol.file;
    numbers[symbol.index] = same ? numbers[last->index] + 1 : 1;
    last = &symbol;
  }
  return numbers;
}

std::vector<std::string> FunctionTable::Names(std::span<const BoltFunction* const> functions,
                                              LocalNames style) const {
  std::vector<uint32_t> chosen;
  chosen.reserve(functions.size());
  for (const BoltFunction* function : functions) chosen.push_back(NamingSymbol(*function, style));
  const std::vector<uint32_t> numbers = NumberLocals(chosen, LocalNames::kNumbered);
  const std::vector<uint32_t> numbers_in_file =
      style == LocalNames::kWithFile ? NumberLocals(chosen, style) : std::vector<uint32_t>();

  std::vector<std::string> names;
  for (size_t i = 0; i < functions.size(); ++i) {
    const PltStub* stub = functions[i]->stub;
    const uint32_t index = chosen[i];
    if (stub != nullptr && index == kNoSymbol) {
      names.push_back(stub->name.empty() ? StrCat(Hex(stub->resolver), "@PLT") : stub->name);
      continue;
    }
    std::string& name = names.emplace_back(symbols_[index].name);
    if (style == LocalNames::kWithFile && stub == nullptr && !FileOf(index).empty()) {
      StrAppend(name, '/', FileOf(index), '/', numbers_in_file[index]);
    } else if (IsLocal(symbols_[index])) {
      StrAppend(name, '/', numbers[index]);
    }
    if (stub != nullptr) name += "@PLT";
  }
  return names;
}

AddressRange FunctionTable::Between(std::string_view first, std::string_view last) const {
  const auto begin = std::ranges::find(symbols_, first, &ElfSymbol::name);
  const auto end = std::ranges::find(symbols_, last, &ElfSymbol::name);
  if (begin == symbols_.end() || end == symbols_.end()) return {};
  return {begin->address, std::max(begin->address, end->address)};
}

}  // namespace fdo
