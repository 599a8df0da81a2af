// A unit's line table.

#ifndef FDO_SYMBOLIZE_LINE_TABLE_H_
#define FDO_SYMBOLIZE_LINE_TABLE_H_

#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbolize/dwarf_reader.h"
#include "symbolize/live_code.h"
#include "symbolize/source_map.h"

namespace fdo {

class LineTable {
 public:
  // It can be asked only about `wanted`, if that is given.
  LineTable(llvm::DWARFUnit& unit, const DwarfSections& sections, const LiveCode& live,
            std::optional<std::vector<AddressRange>> wanted);

  // Spans that cover `range` exactly, with no scope yet. Where the linker folded several functions
  // onto it, they are those of the function declared at `declaration_line`.
  void AppendSpans(AddressRange range, uint32_t declaration_line,
                   std::vector<SourceSpan>& spans) const;

  // The markers in `ranges`. None if every row claims to begin a statement, as it does when GCC was
  // not asked to track them.
  std::vector<StatementMarker> MarkersIn(std::span<const AddressRange> ranges) const;

  std::vector<ColumnRow> ColumnsIn(std::span<const AddressRange> ranges) const;

  // The line of the first row at `address`, which at a function's entry opens the function. 0 if
  // there is no such row.
  uint32_t FirstLineAt(ElfAddress address) const;

  // Whether it has discriminators, and none that only a flow-sensitive build can have.
  bool HasOrdinaryLlvmDiscriminators() const;

 private:
  // Those of the last sequence that starts at or before `address`, from that address on.
  std::span<const llvm::DWARFDebugLine::Row> RowsFrom(ElfAddress address) const;
  template <class Visit>
  void ForEachRow(std::span<const AddressRange> ranges, const Visit& visit) const;

  llvm::DWARFDebugLine::LineTable table_;  // Its sequences are live, and sorted by address.
};

// Finds the paths behind DW_AT_decl_file numbers.
class FileNames {
 public:
  explicit FileNames(const DwarfReader& reader) : reader_(reader) {}

  // Empty if unknown.
  const std::string& PathOf(llvm::DWARFUnit& unit, uint64_t file);

 private:
  std::string ReadPath(llvm::DWARFUnit& unit, uint64_t file);

  const DwarfReader& reader_;
  std::map<std::pair<const llvm::DWARFUnit*, uint64_t>, std::string> paths_;
  std::map<const llvm::DWARFUnit*, llvm::DWARFDebugLine::Prologue> prologues_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_LINE_TABLE_H_
