#include "symbolize/dwarf_sections.h"

#include <elf.h>

#include <algorithm>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/parallel.h"
#include "symbolize/compressed_section.h"

namespace fdo {
namespace {

constexpr std::array<std::string_view, DwarfSections::kCount> kNames = {
    "info",   "str",     "line", "ranges",      "rnglists",
    "abbrev", "aranges", "addr", "str_offsets", "line_str"};

// The size of an absolute address that a relocation fills in; 0 for the other types.
size_t RelocatedSize(Architecture architecture, uint32_t type) {
  if (architecture == Architecture::kAArch64) {
    return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
  }
  return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
}

}  // namespace

DwarfSections::DwarfSections(const ElfFile& elf, int jobs) : elf_(elf) {
  const bool relocated = elf.relocatable() && elf.FindSection(".symtab") != nullptr;
  if (relocated) symbols_ = elf.ReadSymbols(SHT_SYMTAB);
  const bool compressed = std::ranges::any_of(elf.sections(), IsCompressed);
  ParallelFor(compressed ? jobs : 1, kCount, [&](size_t id, int) { Load(static_cast<Id>(id)); });
  FindUnits();
}

void DwarfSections::Load(Id id) {
  const ElfSection* section = elf_.FindSection(StrCat(".debug_", kNames[id]));
  if (section == nullptr) section = elf_.FindSection(StrCat(".zdebug_", kNames[id]));
  if (section == nullptr || section->bytes.empty()) return;
  bytes_[id] = IsCompressed(*section) ? Inflate(elf_, *section, copies_[id]) : section->bytes;
  if (!elf_.relocatable()) return;
  for (const ElfSection& relocations : elf_.sections()) {
    if (relocations.type == SHT_RELA && relocations.info == section->index) {
      Relocate(id, relocations);
    }
  }
}

char* DwarfSections::Allocate(Id id, uint64_t size) {
  copies_[id] = std::make_unique_for_overwrite<char[]>(size);
  bytes_[id] = {copies_[id].get(), size};
  return copies_[id].get();
}

void DwarfSections::Relocate(Id id, const ElfSection& relocations) {
  const Architecture architecture = elf_.architecture();
  if (architecture != Architecture::kX86_64 && architecture != Architecture::kAArch64) {
    Fail(elf_.path(), ": only modules for x86-64 and AArch64 can be read; build this code into ",
         "the kernel and name vmlinux with --binary");
  }
  if (const std::string_view stored = bytes_[id]; !copies_[id]) {
    std::ranges::copy(stored, Allocate(id, stored.size()));
  }
  for (const ElfRelocation& relocation : elf_.ReadRelocations(relocations)) {
    const size_t size = RelocatedSize(architecture, relocation.type);
    if (relocation.symbol >= symbols_.size() || relocation.offset > bytes_[id].size() ||
        size > bytes_[id].size() - relocation.offset) {
      FailDamaged("a relocation is out of range");
    }
    const uint64_t value = symbols_[relocation.symbol].address + relocation.addend;
    for (size_t i = 0; i < size; ++i) {
      const size_t byte = elf_.byte_order() == std::endian::little ? i : size - 1 - i;
      copies_[id][relocation.offset + byte] = static_cast<char>(value >> 8 * i);
    }
  }
}

void DwarfSections::FindUnits() {
  constexpr uint32_t kDwarf64 = 0xffffffff;
  ByteCursor cursor(bytes_[kInfo], elf_.path(), elf_.byte_order());
  while (cursor.remaining() >= 4) {
    const uint64_t offset = cursor.offset();
    uint64_t length = cursor.U32();
    if (length == kDwarf64) length = cursor.U64();
    if (length > cursor.remaining()) FailDamaged("a unit runs past the end of .debug_info");
    cursor.Skip(length);
    if (length != 0) unit_offsets_.push_back(offset);
  }
  Release(kInfo, 0, bytes_[kInfo].size());
}

void DwarfSections::Release(Id id, uint64_t begin, uint64_t end) const {
  if (!copies_[id] && begin < bytes_[id].size()) {
    elf_.file().Release(bytes_[id].substr(begin, end - begin));
  }
}

void DwarfSections::FailDamaged(std::string_view cause) const {
  Fail(elf_.path(), ": its debug info is damaged (", cause, "); copy or build it again");
}

}  // namespace fdo
