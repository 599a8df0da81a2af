// The DWARF sections that symbolizing needs from one file, inflated and relocated.

#ifndef FDO_SYMBOLIZE_DWARF_SECTIONS_H_
#define FDO_SYMBOLIZE_DWARF_SECTIONS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

class DwarfSections {
 public:
  // Those that are usually the largest come first, so that they start to inflate first.
  enum Id : uint8_t {
    kInfo,
    kStr,
    kLine,
    kRanges,
    kRnglists,
    kAbbrev,
    kAranges,
    kAddr,
    kStrOffsets,
    kLineStr,
    kCount
  };

  DwarfSections(const ElfFile& elf, int jobs);

  const ElfFile& elf() const { return elf_; }

  // Empty if the file has no such section.
  std::string_view operator[](Id id) const { return bytes_[id]; }

  // Where each unit of .debug_info starts, in order.
  const std::vector<uint64_t>& unit_offsets() const { return unit_offsets_; }

  // Gives back the memory behind a part of a section that has been read, where it can.
  void Release(Id id, uint64_t begin, uint64_t end) const;

  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  void Load(Id id);
  void Relocate(Id id, const ElfSection& relocations);
  char* Allocate(Id id, uint64_t size);
  void FindUnits();

  const ElfFile& elf_;
  std::array<std::string_view, kCount> bytes_;
  std::array<std::unique_ptr<char[]>, kCount> copies_;
  std::vector<ElfSymbol> symbols_;  // Of a relocatable file.
  std::vector<uint64_t> unit_offsets_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_DWARF_SECTIONS_H_
