#include "symbolize/entry_ranges.h"

#include <llvm/DebugInfo/DWARF/DWARFDebugInfoEntry.h>
#include <llvm/DebugInfo/DWARF/DWARFDie.h>

#include "base/error.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

// What a linker may write for the address of code that it discarded.
constexpr ElfAddress kTombstone = ~ElfAddress{0};

std::optional<ElfAddress> PooledAddress(const llvm::DWARFUnit& unit, uint64_t index) {
  const auto item = unit.getAddrOffsetSectionItem(index);
  return item ? std::optional(item->Address) : std::nullopt;
}

bool ReadListEntries(ByteCursor in, llvm::DWARFUnit& unit, std::vector<AddressRange>& ranges) {
  ElfAddress base = unit.getBaseAddress().value_or(llvm::object::SectionedAddress()).Address;
  while (const uint8_t kind = in.U8()) {
    if (kind == dwarf::DW_RLE_offset_pair) {
      const AddressRange range{base + in.Uleb128(), base + in.Uleb128()};
      if (base != kTombstone && range.begin != kTombstone) ranges.push_back(range);
      continue;
    }
    std::optional<ElfAddress> address;
    if (kind == dwarf::DW_RLE_base_address || kind == dwarf::DW_RLE_start_length) {
      address = in.U64();
    } else if (kind == dwarf::DW_RLE_base_addressx || kind == dwarf::DW_RLE_startx_length) {
      address = PooledAddress(unit, in.Uleb128());
    }
    if (!address) return false;
    if (kind == dwarf::DW_RLE_base_address || kind == dwarf::DW_RLE_base_addressx) {
      base = *address;
    } else if (const uint64_t size = in.Uleb128(); *address != kTombstone) {
      ranges.push_back({*address, *address + size});
    }
  }
  return true;
}

}  // namespace

bool EntryRanges::ReadPair(llvm::DWARFUnit& unit, std::vector<AddressRange>& ranges) const {
  std::optional<ElfAddress> low;
  if (low_.form == dwarf::DW_FORM_addr) low = low_.value;
  if (low_.form == dwarf::DW_FORM_addrx) low = PooledAddress(unit, low_.value);
  const bool is_size = high_.form == dwarf::DW_FORM_data4 || high_.form == dwarf::DW_FORM_data8 ||
                       high_.form == dwarf::DW_FORM_udata;
  if (!low || *low == kTombstone || !is_size) return false;
  ranges.push_back({*low, *low + high_.value});
  return true;
}

bool EntryRanges::ReadList(const UnitEntries& owner, std::string_view lists,
                           std::vector<AddressRange>& ranges) const {
  llvm::DWARFUnit& unit = owner.unit();
  if (high_.name == dwarf::DW_AT_high_pc || unit.getVersion() < 5 || unit.isDWOUnit()) return false;
  std::optional<uint64_t> offset;
  if (list_.form == dwarf::DW_FORM_sec_offset) offset = list_.value;
  if (list_.form == dwarf::DW_FORM_rnglistx) offset = unit.getRnglistOffset(list_.value);
  if (!offset || *offset >= lists.size()) return false;
  try {
    return ReadListEntries({lists.substr(*offset), "", owner.byte_order()}, unit, ranges);
  } catch (const Error&) {
    return false;
  }
}

llvm::Error EntryRanges::Read(const DwarfEntry& entry, std::string_view lists,
                              std::vector<AddressRange>& ranges) const {
  llvm::DWARFUnit& unit = entry.owner->unit();
  ranges.clear();
  if (unit.getAddressByteSize() == 8 &&
      (ReadPair(unit, ranges) || ReadList(*entry.owner, lists, ranges))) {
    return llvm::Error::success();
  }
  ranges.clear();
  llvm::DWARFDebugInfoEntry theirs;
  uint64_t offset = entry.offset;
  // LLVM takes the form for granted.
  const bool is_list = list_.form == dwarf::DW_FORM_sec_offset ||
                       list_.form == dwarf::DW_FORM_rnglistx ||
                       (unit.getVersion() <= 3 &&
                        (list_.form == dwarf::DW_FORM_data4 || list_.form == dwarf::DW_FORM_data8));
  if ((list_.name == dwarf::DW_AT_ranges && !is_list) ||
      !theirs.extractFast(unit, &offset, unit.getDebugInfoExtractor(), entry.owner->end(), 0)) {
    return llvm::createStringError(std::errc::invalid_argument, "an entry's ranges cannot be read");
  }
  auto listed = llvm::DWARFDie(&unit, &theirs).getAddressRanges();
  if (!listed) return listed.takeError();
  for (const llvm::DWARFAddressRange& range : *listed) {
    ranges.push_back({range.LowPC, range.HighPC});
  }
  return llvm::Error::success();
}

}  // namespace fdo
