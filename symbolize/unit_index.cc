#include "symbolize/unit_index.h"

#include <llvm/DebugInfo/DWARF/DWARFDebugArangeSet.h>

#include <algorithm>

#include "base/parallel.h"

namespace fdo {
namespace {

constexpr uint64_t kNoSet = ~uint64_t{0};

llvm::DWARFDataExtractor ArangesOf(const DwarfSections& sections) {
  return {llvm::StringRef(sections[DwarfSections::kAranges]),
          sections.elf().byte_order() == std::endian::little, 0};
}

// For each unit, where its set in .debug_aranges starts. clang writes none by default.
std::vector<uint64_t> FindArangeSets(const DwarfSections& sections) {
  const std::vector<uint64_t>& units = sections.unit_offsets();
  std::vector<uint64_t> sets(units.size(), kNoSet);
  const llvm::DWARFDataExtractor data = ArangesOf(sections);
  for (uint64_t start = 0; data.isValidOffset(start);) {
    uint64_t offset = start;
    const auto [length, format] = data.getInitialLength(&offset);
    if (length == 0 || !data.isValidOffsetForDataOfSize(offset, length)) break;
    const uint64_t next = offset + length;
    data.getU16(&offset);
    const uint64_t unit = data.getUnsigned(&offset, llvm::dwarf::getDwarfOffsetByteSize(format));
    const auto found = std::ranges::lower_bound(units, unit);
    if (found != units.end() && *found == unit) sets[found - units.begin()] = start;
    start = next;
  }
  return sets;
}

std::vector<AddressRange> RangesOfUnit(DwarfReader& reader, uint64_t unit, uint64_t set_offset) {
  std::vector<AddressRange> ranges;
  llvm::DWARFDebugArangeSet set;
  if (set_offset != kNoSet && !llvm::errorToBool(set.extract(ArangesOf(reader.info().sections),
                                                             &set_offset, llvm::consumeError))) {
    for (const auto& range : set.descriptors()) {
      ranges.push_back({range.Address, range.getEndAddress()});
    }
    return ranges;
  }
  auto listed = reader.UnitAt(unit).collectAddressRanges();
  if (!listed) reader.info().sections.FailDamaged(llvm::toString(listed.takeError()));
  for (const auto& range : *listed) ranges.push_back({range.LowPC, range.HighPC});
  reader.FreeUnits();
  return ranges;
}

// Adds those of `all` in a unit's ranges that another unit may have as well.
void AddFoldedAddresses(std::span<const AddressRange> ranges, std::span<const ElfAddress> all,
                        const LiveCode& live, std::vector<ElfAddress>& own) {
  const size_t before = own.size();
  for (const AddressRange range : ranges) {
    if (!live.MayHoldFoldedFunctions(range.begin)) continue;
    std::ranges::copy(AddressesIn(range, all), std::back_inserter(own));
  }
  if (own.size() == before) return;
  std::ranges::sort(own);
  own.erase(std::unique(own.begin(), own.end()), own.end());
}

}  // namespace

std::vector<SampledUnit> FindSampledUnits(std::deque<DwarfReader>& readers, const LiveCode& live,
                                          std::span<const ElfAddress> addresses) {
  const DwarfSections& sections = readers.front().info().sections;
  const std::vector<uint64_t>& offsets = sections.unit_offsets();
  const std::vector<uint64_t> sets = FindArangeSets(sections);
  std::vector<std::vector<AddressRange>> sampled_ranges(offsets.size());
  ParallelFor(static_cast<int>(readers.size()), offsets.size(), [&](size_t i, int worker) {
    for (const AddressRange range : RangesOfUnit(readers[worker], offsets[i], sets[i])) {
      if (HoldsAny(range, addresses) && live.HoldsFunctions(range)) {
        sampled_ranges[i].push_back(range);
      }
    }
  });

  IntervalMap<size_t> owners;
  for (size_t i = 0; i < offsets.size(); ++i) {
    for (const AddressRange range : sampled_ranges[i]) owners.Add(range, i);
  }
  owners.Freeze();
  std::vector<SampledUnit> units(offsets.size());
  for (const auto& [range, i] : owners.entries()) {
    const std::span<const ElfAddress> inside = AddressesIn(range, addresses);
    units[i].addresses.insert(units[i].addresses.end(), inside.begin(), inside.end());
  }
  for (size_t i = 0; i < offsets.size(); ++i) {
    AddFoldedAddresses(sampled_ranges[i], addresses, live, units[i].addresses);
    units[i].offset = offsets[i];
    units[i].size =
        (i + 1 < offsets.size() ? offsets[i + 1] : sections[DwarfSections::kInfo].size()) -
        offsets[i];
  }
  std::erase_if(units, [](const SampledUnit& unit) { return unit.addresses.empty(); });
  std::ranges::stable_sort(units, std::greater(), &SampledUnit::size);
  return units;
}

}  // namespace fdo
