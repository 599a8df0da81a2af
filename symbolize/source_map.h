// Where each byte of a function came from in the source.
//
// A scope is the function itself or one inlined call in it, so an inline stack is one index and
// the chain of its parents.

#ifndef FDO_SYMBOLIZE_SOURCE_MAP_H_
#define FDO_SYMBOLIZE_SOURCE_MAP_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/address.h"

namespace fdo {

// A function of the source, which may have many copies in the binary.
struct Declaration {
  // The linkage name, else the ELF symbol's mangled name, else the name in the source.
  std::string name;
  // What GCC also knows it by, if anything: a constructor's unified name (C4) or, for a local
  // function under LTO that has no mangled name here, the name with its scopes.
  std::string origin_name;
  uint32_t line = 0;
  std::string file;            // Only in GCC's units, or if Addr2line was asked for files.
  bool has_asm_label = false;  // `name` is from asm("name"), and the source has another.
  bool is_outlined = false;    // The code is a part that clang took out of this function.
};

struct Compiler {
  enum class Family : uint8_t { kOther, kGcc, kClang };

  Family family = Family::kOther;
  uint32_t major = 0;

  friend auto operator<=>(const Compiler&, const Compiler&) = default;
};

// How a compiler packs the discriminators of a line table.
enum class DiscriminatorLayout : uint8_t {
  kLlvm,           // A base, a duplication factor and a copy.
  kFlowSensitive,  // clang's, where each pass adds bits and all of them are the key.
  kNumber,         // GCC 15 and older just count.
  kGcc16,          // A base, a multiplicity and a copy.
};

// What the functions of one compilation unit share.
struct SourceUnit {
  Compiler compiler;
  DiscriminatorLayout discriminators = DiscriminatorLayout::kLlvm;
  bool is_gcc_lto_of_cpp = false;
  std::deque<Declaration> declarations;
};

using ScopeId = uint32_t;
inline constexpr ScopeId kFunctionScope = 0;

struct Scope {
  const Declaration* declaration = nullptr;
  // The call that was inlined. Unused in kFunctionScope. A parent precedes its children.
  ScopeId parent = kFunctionScope;
  uint32_t call_line = 0;
  uint32_t call_discriminator = 0;
  uint32_t call_column = 0;
};

struct SourceSpan {
  AddressRange range;
  ScopeId scope = kFunctionScope;
  uint32_t line = 0;           // 0 for code that belongs to no line.
  uint32_t discriminator = 0;  // As the compiler packed it.
  uint32_t file = 0;           // Its number in the unit's line table.
};

// Where a statement begins. GCC leaves these in place when it moves the statement's instructions.
struct StatementMarker {
  ElfAddress address = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t file = 0;
};

// The column of the instructions from `address` up to the next such row.
struct ColumnRow {
  ElfAddress address = 0;
  uint32_t line = 0;
  uint32_t column = 0;
};

struct SourceMap {
  std::shared_ptr<const SourceUnit> unit;
  std::vector<ColumnRow> columns;  // Sorted. Only if Addr2line was asked for files.
  std::vector<Scope> scopes;
  std::vector<SourceSpan> spans;            // Sorted. They cover the function's ranges exactly.
  std::vector<StatementMarker> statements;  // Empty unless GCC tracked them.
  std::vector<std::string> folded;          // Other functions that the debug info has at this code.

  const Declaration& declaration() const { return *scopes[kFunctionScope].declaration; }

  // The distance of `line` from the declaration of `scope`, as profiles key it.
  uint32_t LineOffset(ScopeId scope, uint32_t line) const {
    return (line - scopes[scope].declaration->line) & 0xffff;
  }

  uint32_t ColumnAt(ElfAddress address) const {
    const auto next = std::ranges::upper_bound(columns, address, {}, &ColumnRow::address);
    return next == columns.begin() ? 0 : next[-1].column;
  }

  // `address` must be in the function.
  const SourceSpan& SpanAt(ElfAddress address) const {
    return *std::ranges::upper_bound(spans, address, {},
                                     [](const SourceSpan& span) { return span.range.end; });
  }
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_SOURCE_MAP_H_
