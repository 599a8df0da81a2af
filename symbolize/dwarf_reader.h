// LLVM's DWARF library, opened one unit at a time.
//
// A DWARFContext over a whole file parses every unit's header, keeps every entry it reads, and
// serves one thread. Here workers share the sections, build only the units that they touch, and
// read entries in place.

#ifndef FDO_SYMBOLIZE_DWARF_READER_H_
#define FDO_SYMBOLIZE_DWARF_READER_H_

#include <llvm/DebugInfo/DWARF/DWARFDie.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>
#include <llvm/DebugInfo/DWARF/DWARFUnit.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "symbolize/binary.h"
#include "symbolize/dwarf_sections.h"
#include "symbolize/unit_entries.h"

namespace fdo {

// All the debug info of a binary. Workers share it.
struct DebugInfo {
  DebugInfo(const Binary& owner, int jobs);

  const Binary& binary;
  DwarfSections sections;
  std::unique_ptr<ElfFile> dwz_file;
  std::optional<DwarfSections> dwz_sections;
  std::string package;  // The .dwp file; empty if there is none.
};

// Use one for each thread.
class DwarfReader {
 public:
  explicit DwarfReader(const DebugInfo& info);
  ~DwarfReader();

  const DebugInfo& info() const { return info_; }

  // The unit that starts at `offset` of .debug_info. It and its entries last until FreeUnits.
  llvm::DWARFUnit& UnitAt(uint64_t offset);
  UnitEntries& EntriesOf(llvm::DWARFUnit& unit);
  void FreeUnits();

  // The unit that has the entries of `unit`: itself, or one in a .dwo or .dwp file. Null if that
  // file is missing or from another build.
  llvm::DWARFUnit* FullUnit(llvm::DWARFUnit& unit);

  // The entry that a reference attribute of `from` names.
  std::optional<DwarfEntry> Follow(const DwarfEntry& from, const DwarfAttribute& reference);

  // Empty if it is no string.
  std::string_view String(const llvm::DWARFFormValue& value) const;
  std::string_view String(const llvm::DWARFUnit& unit, const DwarfAttribute& attribute) const;

 private:
  class File;

  const DebugInfo& info_;
  std::unique_ptr<File> main_;
  std::unique_ptr<File> dwz_;
  std::shared_ptr<llvm::DWARFContext> package_;  // LLVM would close it with the last unit.
  std::string source_;
  std::unordered_map<const llvm::DWARFUnit*, UnitEntries> entries_;
};

// The .dwo file that a skeleton unit names; empty for other units.
std::string SplitFileOf(llvm::DWARFUnit& unit);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_DWARF_READER_H_
