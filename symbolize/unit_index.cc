#include "symbolize/unit_index.h"

#include <llvm/DebugInfo/DWARF/DWARFDebugArangeSet.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <unordered_map>

#include "base/parallel.h"
#include "base/pipeline.h"

namespace fdo {
namespace {

class UnitSearch {
 public:
  using Visit = std::function<void(const SampledUnit&, DwarfReader&)>;

  UnitSearch(const DebugInfo& info, const LiveCode& live, std::span<const ElfAddress> addresses,
             int jobs, const Visit& visit)
      : info_(info),
        sections_(info.sections),
        aranges_(llvm::StringRef(sections_[DwarfSections::kAranges]),
                 sections_.elf().byte_order() == std::endian::little, 0),
        live_(live),
        addresses_(addresses),
        jobs_(jobs),
        visit_(visit),
        claimed_(addresses.size()) {
    for (int worker = 0; worker < jobs; ++worker) readers_.emplace_back(info);
    FindArangeSets();
  }

  void VisitLargestFirst() {
    const std::vector<UnitPlace>& places = sections_.units();
    std::vector<std::vector<AddressRange>> ranges(places.size());
    ParallelFor(jobs_, places.size(), [&](size_t i, int worker) {
      ranges[i] = SampledRanges(places[i], readers_[worker]);
    });
    std::vector<SampledUnit> units;
    uint64_t total_size = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      SampledUnit unit{places[i], Claim(ranges[i])};
      if (unit.addresses.empty()) continue;
      total_size += unit.place.size;
      units.push_back(std::move(unit));
    }
    std::ranges::sort(units, LargerUnit(), &SampledUnit::place);
    ParallelFor(jobs_, units.size(),
                [&](size_t i, int worker) { VisitOne(units[i], total_size, worker); });
  }

  void VisitWhileInflating() {
    constexpr size_t kUnitsAhead = 8;
    DwarfReader reader(info_);
    UnitPlace last;
    const auto next = [&]() -> std::optional<SampledUnit> {
      while (const std::optional<UnitPlace> place = sections_.UnitFrom(last.offset + last.size)) {
        last = *place;
        SampledUnit unit{last, Claim(SampledRanges(last, reader))};
        if (!unit.addresses.empty()) return unit;
        sections_.Release(last);
      }
      return std::nullopt;
    };
    Pipeline<SampledUnit>::Run(jobs_, kUnitsAhead, next, [&](SampledUnit& unit, int worker) {
      VisitOne(unit, sections_[DwarfSections::kInfo].size(), worker);
    });
  }

 private:
  // clang writes none by default.
  void FindArangeSets() {
    for (uint64_t start = 0; aranges_.isValidOffset(start);) {
      uint64_t offset = start;
      const auto [length, format] = aranges_.getInitialLength(&offset);
      if (length == 0 || !aranges_.isValidOffsetForDataOfSize(offset, length)) break;
      const uint64_t next = offset + length;
      aranges_.getU16(&offset);
      sets_[aranges_.getUnsigned(&offset, llvm::dwarf::getDwarfOffsetByteSize(format))] = start;
      start = next;
    }
  }

  std::vector<AddressRange> SampledRanges(UnitPlace unit, DwarfReader& reader) const {
    std::vector<AddressRange> ranges;
    const auto add = [&](AddressRange range) {
      if (HoldsAny(range, addresses_) && live_.HoldsFunctions(range)) ranges.push_back(range);
    };
    if (const auto known = sets_.find(unit.offset); known != sets_.end()) {
      llvm::DWARFDebugArangeSet set;
      uint64_t offset = known->second;
      if (!llvm::errorToBool(set.extract(aranges_, &offset, llvm::consumeError))) {
        for (const auto& range : set.descriptors()) add({range.Address, range.getEndAddress()});
        return ranges;
      }
    }
    auto listed = reader.UnitAt(unit.offset).collectAddressRanges();
    if (!listed) sections_.FailDamaged(llvm::toString(listed.takeError()));
    for (const auto& range : *listed) add({range.LowPC, range.HighPC});
    reader.FreeUnits();
    return ranges;
  }

  // The addresses that no earlier unit took, and those that several may have.
  std::vector<ElfAddress> Claim(std::span<const AddressRange> ranges) {
    std::vector<ElfAddress> own;
    for (const AddressRange range : ranges) {
      const bool is_shared = live_.MayHoldFoldedFunctions(range.begin);
      for (const ElfAddress& address : AddressesIn(range, addresses_)) {
        auto claimed = claimed_[&address - addresses_.data()];
        if (!claimed || is_shared) own.push_back(address);
        claimed = true;
      }
    }
    if (!std::ranges::is_sorted(own)) std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    return own;
  }

  void VisitOne(SampledUnit& unit, uint64_t total_size, int worker) {
    const uint64_t share = (jobs_ * unit.place.size + total_size / 2) / total_size;
    unit.jobs = std::max(static_cast<int>(share), 1);
    visit_(unit, readers_[worker]);
    readers_[worker].FreeUnits();
    sections_.Release(unit.place);
    // Strings and lists are all over the file, and the kernel maps much around each.
    const uint64_t step = std::max<uint64_t>(total_size / 16, 16 << 20);
    const uint64_t before = visited_size_.fetch_add(unit.place.size);
    const MappedFile& file = sections_.elf().file();
    if (before % step + unit.place.size >= step) file.Release(file.bytes());
  }

  const DebugInfo& info_;
  const DwarfSections& sections_;
  llvm::DWARFDataExtractor aranges_;
  const LiveCode& live_;
  std::span<const ElfAddress> addresses_;
  int jobs_;
  const Visit& visit_;
  std::deque<DwarfReader> readers_;
  std::unordered_map<uint64_t, uint64_t> sets_;  // Where each unit's is in .debug_aranges.
  std::vector<bool> claimed_;
  std::atomic<uint64_t> visited_size_ = 0;
};

}  // namespace

void ForEachSampledUnit(const DebugInfo& info, const LiveCode& live,
                        std::span<const ElfAddress> addresses, int jobs,
                        const std::function<void(const SampledUnit&, DwarfReader&)>& visit) {
  UnitSearch search(info, live, addresses, jobs, visit);
  info.sections.streams_units() ? search.VisitWhileInflating() : search.VisitLargestFirst();
}

}  // namespace fdo
