// The functions of a binary as BOLT divides and names them.
//
// This differs from SymbolMap: a cold part, a PLT stub and untyped assembly code are each a
// function of their own, and a local symbol carries a number.

#ifndef FDO_BOLT_FUNCTION_TABLE_H_
#define FDO_BOLT_FUNCTION_TABLE_H_

#include <span>
#include <string>
#include <vector>

#include "base/interval_map.h"
#include "bolt/plt.h"
#include "symbolize/binary.h"

namespace fdo {

struct BoltFunction {
  AddressRange code;
  uint32_t section = 0;
  std::span<const uint32_t> symbols;  // Its name and aliases, as indices into the symbol table.
  const PltStub* stub = nullptr;      // Set if it has no symbol.
};

enum class LocalNames : uint8_t {
  kNumbered,  // "name/N"
  kWithFile,  // "name/file.c/N", which holds when functions have moved.
};

class FunctionTable {
 public:
  explicit FunctionTable(const Binary& binary);
  FunctionTable(const FunctionTable&) = delete;
  FunctionTable& operator=(const FunctionTable&) = delete;

  const BoltFunction* Find(ElfAddress address) const {
    const auto* entry = functions_.Find(address);
    return entry == nullptr ? nullptr : &entry->value;
  }

  // Each call reads the whole symbol table, so ask for all names at once.
  std::vector<std::string> Names(std::span<const BoltFunction* const> functions,
                                 LocalNames style) const;

  // Symbols inside functions, which BOLT takes for further entry points.
  const std::vector<ElfAddress>& inner_symbols() const { return inner_symbols_; }

  // From one symbol to another; empty if either is missing.
  AddressRange Between(std::string_view first, std::string_view last) const;

  // Whether AArch64's mapping symbols mark `address` as data among the code.
  bool IsData(ElfAddress address) const { return data_.Find(address) != nullptr; }

 private:
  void SortCodeSymbols(const ElfFile& elf);
  std::vector<BoltFunction> GroupSymbols();
  uint32_t NamingSymbol(const BoltFunction& function, LocalNames style) const;
  std::string_view FileOf(uint32_t symbol) const;
  std::vector<uint32_t> NumberLocals(std::span<const uint32_t> wanted, LocalNames style) const;

  std::vector<ElfSymbol> symbols_;
  std::vector<uint32_t> file_symbols_;
  std::vector<uint32_t> code_symbols_;  // By address.
  std::vector<PltStub> stubs_;
  IntervalMap<BoltFunction> functions_;
  std::vector<ElfAddress> inner_symbols_;
  IntervalMap<bool> data_;
};

}  // namespace fdo

#endif  // FDO_BOLT_FUNCTION_TABLE_H_
