#include "record/log/seen_values.h"

#include <elf.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/mapped_file.h"
#include "symbolize/elf_file.h"

namespace fdo {
namespace {

// Each takes the size as its third argument.
constexpr std::array<std::string_view, 4> kSizedFunctions = {"memcpy", "mempcpy", "memmove",
                                                             "memset"};

std::vector<uint64_t> SizeSlotsIn(const ElfFile& elf, FileOffset mapped) {
  const auto code = std::ranges::find_if(elf.segments(), [&](const ElfSegment& segment) {
    return segment.executable && mapped < segment.offset + segment.addresses.size();
  });
  if (code == elf.segments().end()) return {};
  const ElfAddress start = code->addresses.begin - code->offset + mapped;
  const std::vector<ElfSymbol> symbols = elf.ReadSymbols(SHT_DYNSYM);
  std::vector<uint64_t> slots;
  for (const ElfSection& section : elf.sections()) {
    if (section.type != SHT_RELA || (section.flags & SHF_ALLOC) == 0) continue;
    for (const auto& [slot, type, symbol, addend] : elf.ReadRelocations(section)) {
      // Any other kind fills a variable, which the program may change.
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) && symbol < symbols.size() &&
          std::ranges::count(kSizedFunctions, symbols[symbol].name) > 0) {
        slots.push_back(slot - start);
      }
    }
  }
  return slots;
}

}  // namespace

std::vector<uint64_t> FindSizeSlots(pid_t tid, const PerfDataWriter::Mapping& mapping) {
  if (!mapping.path.starts_with('/')) return {};
  std::vector<std::string> paths = {StrCat("/proc/", tid, "/root", mapping.path)};
  // An upgrade may have replaced the program, or the process may have ended.
  if (!mapping.build_id.empty())
    paths.insert(paths.end(), {StrCat("/proc/", tid, "/exe"), mapping.path});
  for (const std::string& path : paths) {
    try {
      if (!IsRegularFile(path)) continue;
      const ElfFile elf(path);
      if (elf.build_id() == mapping.build_id) return SizeSlotsIn(elf, mapping.offset);
    } catch (const Error&) {
      continue;  // Code need not come from an ELF file.
    }
  }
  return {};
}

bool MayBeRecorded(const SeenValue& value, std::span<const RuntimeAddress> size_slots) {
  return value.raw.kind != ValueKind::kSize || std::ranges::binary_search(size_slots, value.slot);
}

void CountRepeats(std::vector<RawValue>& values) {
  constexpr size_t kMostValues = 2000;
  std::ranges::sort(values);
  std::vector<RawValue> counted;
  for (auto next = values.begin(); next != values.end() && counted.size() < kMostValues;) {
    const auto end = std::upper_bound(next, values.end(), *next);
    counted.push_back(*next);
    counted.back().count = std::min<size_t>(end - next, UINT16_MAX);
    next = end;
  }
  values = std::move(counted);
}

}  // namespace fdo
