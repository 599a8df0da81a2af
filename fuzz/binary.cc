// ELF and the debug sections that we inflate, relocate and index ourselves.

#include "symbolize/binary.h"

#include "fuzz/fuzz_input.h"
#include "symbolize/dwarf_sections.h"
#include "symbolize/symbol_map.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  const FuzzFile file(bytes);
  const Binary binary({.paths = {file.path()}, .debug_directories = {}}, 0);
  const SymbolMap symbols(binary);
  for (const Function& function : symbols.functions()) binary.elf().BytesAt(function.ranges[0]);
  const DwarfSections sections(binary.debug_elf(), 1, /*may_stream_units=*/true);
  for (auto unit = sections.UnitFrom(0); unit;
       unit = sections.UnitFrom(unit->offset + unit->size)) {
    sections.Release(*unit);
  }
}

}  // namespace fdo
