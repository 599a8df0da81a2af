// The names and lines of a unit's functions, gathered along DWARF's chains of references.

#ifndef FDO_SYMBOLIZE_DECLARATIONS_H_
#define FDO_SYMBOLIZE_DECLARATIONS_H_

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "symbolize/dwarf_reader.h"
#include "symbolize/entry_scopes.h"
#include "symbolize/line_table.h"
#include "symbolize/source_map.h"

namespace fdo {

// A function that has code of its own.
struct OutOfLineFunction {
  DwarfEntry entry;
  const Function* symbol;  // Null if there is none.
};

class Declarations {
 public:
  // New declarations go to `unit`, whose compiler must be known.
  Declarations(DwarfReader& reader, bool with_files, SourceUnit& unit);

  const Declaration& OfFunction(const DwarfEntry& entry, const Function* symbol);

  // `origin` is the DW_AT_abstract_origin of the inlined `call`.
  const Declaration& OfInlinedCall(const DwarfEntry& call, const DwarfAttribute& origin);

  // GCC gives static C++ functions and lambdas no linkage name. Where an inlined one also has a
  // copy among `functions`, this names it after that copy's symbol.
  void NameInlinedStatics(std::span<const OutOfLineFunction> functions);

  // clang describes a part that it outlined as a function of its own, declared at no line. While
  // there are such parts, Adopt is to see each function of the unit, in case it is their whole.
  bool has_orphans() const { return !orphans_.empty(); }
  void Adopt(const DwarfEntry& function);

 private:
  using EntryKey = std::pair<const UnitEntries*, uint64_t>;

  struct Chain {
    // Read only when needed, as the strings lie all over a large section.
    std::optional<std::pair<llvm::DWARFUnit*, DwarfAttribute>> name;
    std::string_view first_linkage_name;
    std::string_view last_linkage_name;
    std::optional<uint32_t> line;
    std::optional<std::pair<llvm::DWARFUnit*, uint64_t>> file;
    std::optional<DwarfEntry> object_parameter;
    bool is_artificial = false;
    EntryKey definition;  // Where the abstract origins end. All copies of a function share it.
    DwarfEntry root;      // Where the specifications end.
  };

  Chain ReadChain(DwarfEntry entry);
  std::string_view NameOf(const Chain& chain) const;
  uint32_t ClassLineOf(DwarfEntry parameter);
  Declaration& Add(const Chain& chain);
  void NameAfterSymbol(const Chain& chain, const Function& symbol, Declaration& declaration) const;

  DwarfReader& reader_;
  std::optional<FileNames> files_;
  std::deque<Declaration>& storage_;
  bool is_gcc_;
  bool is_gcc_lto_of_cpp_;
  std::map<const UnitEntries*, EntryScopes> scopes_;
  llvm::DenseMap<EntryKey, const Declaration*> inlined_;
  llvm::DenseMap<EntryKey, std::vector<Declaration*>> unmangled_;  // By definition.
  std::multimap<std::string_view, Declaration*> orphans_;          // By the name of their whole.
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_DECLARATIONS_H_
