// The DWARF sections that symbolizing needs from one file, inflated and relocated.

#ifndef FDO_SYMBOLIZE_DWARF_SECTIONS_H_
#define FDO_SYMBOLIZE_DWARF_SECTIONS_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "symbolize/compressed_section.h"
#include "symbolize/elf_file.h"

namespace fdo {

// The bytes of one unit in .debug_info.
struct UnitPlace {
  uint64_t offset = 0;
  uint64_t size = 0;
};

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

  DwarfSections(const ElfFile& elf, int jobs, bool may_stream_units = false);

  // Null if the file has no such section.
  static const ElfSection* Find(const ElfFile& elf, Id id);

  const ElfFile& elf() const { return elf_; }

  // Empty if the file has no such section.
  std::string_view operator[](Id id) const { return bytes_[id]; }

  // Whether a unit can be read only between UnitFrom and Release. That is so if .debug_info is
  // compressed and no unit refers to another, and then only a few units are in memory at a time.
  bool streams_units() const { return streams_units_; }

  // All of them in order, unless they are streamed.
  const std::vector<UnitPlace>& units() const { return units_; }

  // The unit that starts at `offset`, or after the padding there. Only one thread may call it.
  std::optional<UnitPlace> UnitFrom(uint64_t offset) const;

  // Gives back the memory behind what has been read, where it can. Each unit may come only once.
  void Release(Id id, uint64_t begin, uint64_t end) const;
  void Release(UnitPlace unit) const;

  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  void Load(Id id);
  void Relocate(Id id, const ElfSection& relocations);

  const ElfFile& elf_;
  std::array<std::string_view, kCount> bytes_;
  std::array<std::unique_ptr<InflatedSection>, kCount> inflated_;
  std::array<std::vector<char>, kCount> relocated_;
  std::vector<ElfSymbol> symbols_;  // Of a relocatable file.
  bool streams_units_ = false;
  std::vector<UnitPlace> units_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_DWARF_SECTIONS_H_
