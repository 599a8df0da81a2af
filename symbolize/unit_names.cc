#include "symbolize/unit_names.h"

#include <mutex>
#include <ranges>

#include "symbolize/unit_index.h"

namespace fdo {
namespace {

std::string NameOf(llvm::DWARFUnit& skeleton, DwarfReader& reader) {
  llvm::DWARFUnit* unit = reader.FullUnit(skeleton);
  if (unit == nullptr) return "";
  const auto name = unit->getUnitDIE().find(llvm::dwarf::DW_AT_name);
  return name ? std::string(reader.String(*name)) : "";
}

IntervalMap<bool> RangesOfSeveralFunctions(llvm::DWARFUnit& unit, const LiveCode& live) {
  IntervalMap<bool> shared;
  const auto& functions = live.symbols().functions();
  for (const auto& listed : llvm::expectedToOptional(unit.collectAddressRanges())
                                .value_or(llvm::DWARFAddressRangesVector())) {
    const AddressRange range{listed.LowPC, listed.HighPC};
    const auto second = std::ranges::upper_bound(functions, range.begin, {}, &Function::entry);
    if (live.HoldsFunctions(range) && second != functions.end() && second->entry < range.end) {
      shared.Add(range, true);
    }
  }
  shared.Freeze();
  return shared;
}

}  // namespace

std::map<ElfAddress, UnitOfFunction> FindUnits(const Binary& binary, const SymbolMap& symbols,
                                               std::vector<ElfAddress> entries, int jobs) {
  std::map<ElfAddress, UnitOfFunction> found;
  if (entries.empty() || !binary.has_debug_info()) return found;
  std::ranges::sort(entries);
  const DebugInfo info(binary, jobs);
  const LiveCode live(binary.elf(), symbols);
  std::mutex mutex;
  std::map<UnitPlace, std::map<ElfAddress, UnitOfFunction>, LargerUnit> by_unit;
  ForEachSampledUnit(info, live, entries, jobs,
                     [&](const SampledUnit& sampled, DwarfReader& reader) {
                       llvm::DWARFUnit& unit = reader.UnitAt(sampled.place.offset);
                       const IntervalMap<bool> shared = RangesOfSeveralFunctions(unit, live);
                       const std::string name = NameOf(unit, reader);
                       const std::scoped_lock lock(mutex);
                       for (const ElfAddress entry : sampled.addresses) {
                         by_unit[sampled.place][entry] = {name, shared.Find(entry) != nullptr};
                       }
                     });
  // Of the units of folded code, the smallest has it.
  for (auto& [unit, functions] : by_unit | std::views::reverse) found.merge(functions);
  return found;
}

}  // namespace fdo
