#include "symbolize/dwarf_sections.h"

#include <elf.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include <algorithm>
#include <atomic>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/parallel.h"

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

// dwz and link-time optimization make such references. A damaged table is for LLVM to report.
bool MayReferToOtherUnits(std::string_view abbreviations) {
  try {
    for (ByteCursor in(abbreviations, ""); !in.at_end();) {
      if (in.Uleb128() == 0) continue;
      in.Uleb128();  // The tag, and whether it has children.
      in.U8();
      for (uint64_t name = 1, form = 1; name != 0 || form != 0;) {
        name = in.Uleb128();
        form = in.Uleb128();
        if (form == llvm::dwarf::DW_FORM_implicit_const) in.Sleb128();
        if (form == llvm::dwarf::DW_FORM_ref_addr || form == llvm::dwarf::DW_FORM_indirect) {
          return true;
        }
      }
    }
    return false;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

DwarfSections::DwarfSections(const ElfFile& elf, int jobs, bool may_stream_units) : elf_(elf) {
  const bool relocated = elf.relocatable() && elf.FindSection(".symtab") != nullptr;
  if (relocated) symbols_ = elf.ReadSymbols(SHT_SYMTAB);
  const bool compressed = std::ranges::any_of(elf.sections(), IsCompressed);
  std::atomic<int> unfinished = kCount;
  ParallelFor(compressed ? jobs : 1, kCount, [&](size_t id, int) {
    Load(static_cast<Id>(id));
    --unfinished;
    if (id != kInfo || !inflated_[kInfo] || jobs == 1) return;
    // It takes longest, so it gets a head start while other threads do the other sections.
    constexpr uint64_t kStep = 1 << 20;
    for (uint64_t end = kStep; unfinished > 0 && end <= 72 * kStep; end += kStep) {
      inflated_[kInfo]->InflateTo(end);
    }
  });
  streams_units_ = may_stream_units && inflated_[kInfo] && !elf.relocatable() &&
                   !MayReferToOtherUnits(bytes_[kAbbrev]);
  if (streams_units_) return;
  for (auto unit = UnitFrom(0); unit; unit = UnitFrom(unit->offset + unit->size)) {
    units_.push_back(*unit);
    // The kernel maps much more than the header that is read.
    constexpr uint64_t kStep = 16 << 20;
    const uint64_t step = unit->offset / kStep * kStep;
    if (unit->offset + unit->size >= step + kStep) Release(kInfo, step, unit->offset + unit->size);
  }
  Release(kInfo, 0, bytes_[kInfo].size());
}

const ElfSection* DwarfSections::Find(const ElfFile& elf, Id id) {
  const ElfSection* section = elf.FindSection(StrCat(".debug_", kNames[id]));
  return section != nullptr ? section : elf.FindSection(StrCat(".zdebug_", kNames[id]));
}

void DwarfSections::Load(Id id) {
  const ElfSection* section = Find(elf_, id);
  if (section == nullptr || section->bytes.empty()) return;
  bytes_[id] = section->bytes;
  if (IsCompressed(*section)) {
    inflated_[id] = std::make_unique<InflatedSection>(elf_, *section);
    if (id != kInfo || elf_.relocatable()) inflated_[id]->InflateTo();
    bytes_[id] = inflated_[id]->bytes();
  }
  if (!elf_.relocatable()) return;
  for (const ElfSection& relocations : elf_.sections()) {
    if (relocations.type == SHT_RELA && relocations.info == section->index) {
      Relocate(id, relocations);
    }
  }
}

void DwarfSections::Relocate(Id id, const ElfSection& relocations) {
  const Architecture architecture = elf_.architecture();
  if (architecture != Architecture::kX86_64 && architecture != Architecture::kAArch64) {
    Fail(elf_.path(), ": only modules for x86-64 and AArch64 can be read; build this code into ",
         "the kernel and name vmlinux with --binary");
  }
  std::vector<char>& copy = relocated_[id];
  if (copy.empty()) copy.assign(bytes_[id].begin(), bytes_[id].end());
  bytes_[id] = {copy.data(), copy.size()};
  inflated_[id].reset();
  for (const ElfRelocation& relocation : elf_.ReadRelocations(relocations)) {
    const size_t size = RelocatedSize(architecture, relocation.type);
    if (relocation.symbol >= symbols_.size() || relocation.offset > bytes_[id].size() ||
        size > bytes_[id].size() - relocation.offset) {
      FailDamaged("a relocation is out of range");
    }
    const uint64_t value = symbols_[relocation.symbol].address + relocation.addend;
    for (size_t i = 0; i < size; ++i) {
      const size_t byte = elf_.byte_order() == std::endian::little ? i : size - 1 - i;
      copy[relocation.offset + byte] = static_cast<char>(value >> 8 * i);
    }
  }
}

std::optional<UnitPlace> DwarfSections::UnitFrom(uint64_t offset) const {
  constexpr uint32_t kDwarf64 = 0xffffffff;
  constexpr uint64_t kLongestLength = 12;
  const auto need = [&](uint64_t end) {
    if (inflated_[kInfo]) inflated_[kInfo]->InflateTo(end);
  };
  ByteCursor cursor(bytes_[kInfo], elf_.path(), elf_.byte_order());
  for (cursor.Seek(offset);; offset = cursor.offset()) {
    need(offset + kLongestLength);
    if (cursor.remaining() < 4) return std::nullopt;
    uint64_t length = cursor.U32();
    if (length == kDwarf64) length = cursor.U64();
    if (length > cursor.remaining()) FailDamaged("a unit runs past the end of .debug_info");
    cursor.Skip(length);
    need(cursor.offset());
    if (length != 0) return UnitPlace{offset, cursor.offset() - offset};
  }
}

void DwarfSections::Release(Id id, uint64_t begin, uint64_t end) const {
  if (!inflated_[id] && relocated_[id].empty() && begin < bytes_[id].size()) {
    elf_.file().Release(bytes_[id].substr(begin, end - begin));
  }
}

void DwarfSections::Release(UnitPlace unit) const {
  if (streams_units_) inflated_[kInfo]->Discard(unit.offset, unit.offset + unit.size);
  Release(kInfo, unit.offset, unit.offset + unit.size);
}

void DwarfSections::FailDamaged(std::string_view cause) const {
  Fail(elf_.path(), ": its debug info is damaged (", cause, "); copy or build it again");
}

}  // namespace fdo
