#include "symbolize/dwarf_reader.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugAbbrev.h>
#include <llvm/DebugInfo/DWARF/DWARFObject.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "symbolize/debug_files.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;
namespace fs = std::filesystem;

class SectionsObject : public llvm::DWARFObject {
 public:
  explicit SectionsObject(const DwarfSections& sections) : elf_(sections.elf()) {
    for (uint8_t id = 0; id < DwarfSections::kCount; ++id) {
      all_[id].Data = sections[static_cast<DwarfSections::Id>(id)];
    }
  }

  const llvm::DWARFSection& info() const { return all_[DwarfSections::kInfo]; }

  llvm::StringRef getFileName() const override { return elf_.path(); }
  bool isLittleEndian() const override { return elf_.byte_order() == std::endian::little; }
  uint8_t getAddressSize() const override { return elf_.address_size(); }
  llvm::StringRef getAbbrevSection() const override { return all_[DwarfSections::kAbbrev].Data; }
  llvm::StringRef getStrSection() const override { return all_[DwarfSections::kStr].Data; }
  llvm::StringRef getLineStrSection() const override { return all_[DwarfSections::kLineStr].Data; }
  const llvm::DWARFSection& getLineSection() const override { return all_[DwarfSections::kLine]; }
  const llvm::DWARFSection& getAddrSection() const override { return all_[DwarfSections::kAddr]; }
  const llvm::DWARFSection& getRangesSection() const override {
    return all_[DwarfSections::kRanges];
  }
  const llvm::DWARFSection& getRnglistsSection() const override {
    return all_[DwarfSections::kRnglists];
  }
  const llvm::DWARFSection& getStrOffsetsSection() const override {
    return all_[DwarfSections::kStrOffsets];
  }
  std::optional<llvm::RelocAddrEntry> find(const llvm::DWARFSection&, uint64_t) const override {
    return std::nullopt;
  }

 private:
  const ElfFile& elf_;
  std::array<llvm::DWARFSection, DwarfSections::kCount> all_;
};

std::string FindPackage(const Binary& binary) {
  if (!binary.options().dwp.empty()) return ElfFile(binary.options().dwp).path();
  std::error_code ignored;
  for (const std::string& stem :
       {binary.path(), fs::canonical(binary.path(), ignored).string(), binary.debug_elf().path()}) {
    if (IsRegularFile(stem + ".dwp")) return stem + ".dwp";
  }
  return "";
}

}  // namespace

DebugInfo::DebugInfo(const Binary& owner, int jobs)
    : binary(owner),
      sections(owner.debug_elf(), jobs, /*may_stream_units=*/true),
      dwz_file(OpenSharedDebugFile(owner.debug_elf(), owner.options().debug_directories)),
      package(FindPackage(owner)) {
  if (dwz_file) dwz_sections.emplace(*dwz_file, jobs);
}

class DwarfReader::File {
 public:
  // Failures that matter show in return values, so LLVM's own reports are dropped.
  File(const DwarfSections& sections, const std::string& package)
      : sections_(sections),
        context_(std::make_unique<SectionsObject>(sections), package, llvm::consumeError,
                 llvm::consumeError) {}

  llvm::DWARFContext& context() { return context_; }
  void FreeUnits() { units_.clear(); }

  llvm::DWARFUnit& UnitAt(uint64_t offset) {
    if (const auto known = units_.find(offset); known != units_.end()) return *known->second;
    return *units_.emplace(offset, ReadUnit(offset)).first->second;
  }

  llvm::DWARFUnit& UnitHolding(uint64_t offset) {
    const auto after = std::ranges::upper_bound(sections_.units(), offset, {}, &UnitPlace::offset);
    if (after == sections_.units().begin()) sections_.FailDamaged("a unit is missing");
    return UnitAt(after[-1].offset);
  }

 private:
  std::unique_ptr<llvm::DWARFUnit> ReadUnit(uint64_t offset) {
    const auto& object = static_cast<const SectionsObject&>(context_.getDWARFObj());
    const llvm::DWARFDataExtractor data(object, object.info(), object.isLittleEndian(), 0);
    llvm::DWARFUnitHeader header;
    if (llvm::Error error = header.extract(context_, data, &offset, llvm::DW_SECT_INFO)) {
      sections_.FailDamaged(llvm::toString(std::move(error)));
    }
    // LLVM keeps every table that it has read, at ten times its size. Units may share one.
    if (!abbreviations_ || (units_.empty() && header.getAbbrOffset() != last_table_)) {
      abbreviations_.emplace(
          llvm::DataExtractor(object.getAbbrevSection(), object.isLittleEndian(), 0));
      last_table_ = header.getAbbrOffset();
    }
    auto unit = std::make_unique<llvm::DWARFCompileUnit>(
        context_, object.info(), header, &*abbreviations_, &object.getRangesSection(),
        &object.getLocSection(), object.getStrSection(), object.getStrOffsetsSection(),
        &object.getAddrSection(), object.getLineSection(), object.isLittleEndian(),
        /*IsDWO=*/false, no_units_);
    if (!unit->getUnitDIE() || unit->getUnitDIE().isNULL()) {
      sections_.FailDamaged(StrCat("the unit at 0x", Hex(header.getOffset()), " has no entries"));
    }
    return unit;
  }

  const DwarfSections& sections_;
  llvm::DWARFContext context_;
  std::optional<llvm::DWARFDebugAbbrev> abbreviations_;
  uint64_t last_table_ = 0;
  llvm::DWARFUnitVector no_units_;
  std::map<uint64_t, std::unique_ptr<llvm::DWARFUnit>> units_;
};

DwarfReader::DwarfReader(const DebugInfo& info)
    : info_(info),
      main_(std::make_unique<File>(info.sections, info.package)),
      source_(StrCat(info.sections.elf().path(), ": its debug info")) {
  if (info.dwz_sections) dwz_ = std::make_unique<File>(*info.dwz_sections, "");
}

DwarfReader::~DwarfReader() = default;

llvm::DWARFUnit& DwarfReader::UnitAt(uint64_t offset) { return main_->UnitAt(offset); }

UnitEntries& DwarfReader::EntriesOf(llvm::DWARFUnit& unit) {
  return entries_.try_emplace(&unit, unit, source_).first->second;
}

void DwarfReader::FreeUnits() {
  entries_.clear();
  main_->FreeUnits();
  if (dwz_) dwz_->FreeUnits();
}

llvm::DWARFUnit* DwarfReader::FullUnit(llvm::DWARFUnit& unit) {
  const std::string split_file = SplitFileOf(unit);
  if (split_file.empty()) return &unit;
  if (!info_.package.empty() && !package_) {
    package_ = main_->context().getDWOContext(info_.package);
  }
  // A build that was moved or copied often has its .dwo files beside the binary.
  const fs::path beside = fs::path(info_.binary.path()).replace_filename(BaseName(split_file));
  llvm::DWARFUnit* full = unit.getNonSkeletonUnitDIE(true, beside.string()).getDwarfUnit();
  return full == &unit ? nullptr : full;
}

std::optional<DwarfEntry> DwarfReader::Follow(const DwarfEntry& from,
                                              const DwarfAttribute& reference) {
  const uint64_t offset = reference.value;
  llvm::DWARFUnit* unit = &from.owner->unit();
  switch (reference.form) {
    case dwarf::DW_FORM_ref1:
    case dwarf::DW_FORM_ref2:
    case dwarf::DW_FORM_ref4:
    case dwarf::DW_FORM_ref8:
    case dwarf::DW_FORM_ref_udata:
      return from.owner->Target(unit->getOffset() + offset);
    case dwarf::DW_FORM_ref_addr:
      if (unit->isDWOUnit()) {
        unit = unit->getUnitVector().getUnitForOffset(offset);
        if (unit == nullptr || !unit->getUnitDIE()) return std::nullopt;
      } else {
        unit = &(&unit->getContext() == &main_->context() ? main_ : dwz_)->UnitHolding(offset);
      }
      return EntriesOf(*unit).Target(offset);
    case dwarf::DW_FORM_GNU_ref_alt:
    case dwarf::DW_FORM_ref_sup4:
    case dwarf::DW_FORM_ref_sup8:
      return dwz_ ? EntriesOf(dwz_->UnitHolding(offset)).Target(offset) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::string_view DwarfReader::String(const llvm::DWARFFormValue& value) const {
  if (value.getForm() != dwarf::DW_FORM_GNU_strp_alt &&
      value.getForm() != dwarf::DW_FORM_strp_sup) {
    return dwarf::toStringRef(value);
  }
  if (!info_.dwz_sections) return {};
  std::string_view strings = (*info_.dwz_sections)[DwarfSections::kStr];
  strings.remove_prefix(std::min<uint64_t>(value.getRawUValue(), strings.size()));
  return strings.substr(0, strings.find('\0'));
}

std::string_view DwarfReader::String(const llvm::DWARFUnit& unit,
                                     const DwarfAttribute& attribute) const {
  if (attribute.form == dwarf::DW_FORM_implicit_const) return {};
  uint64_t offset = attribute.offset;
  return String(llvm::DWARFFormValue::createFromUnit(attribute.form, &unit, &offset));
}

std::string SplitFileOf(llvm::DWARFUnit& unit) {
  const std::string_view name = dwarf::toStringRef(
      unit.getUnitDIE().find({dwarf::DW_AT_dwo_name, dwarf::DW_AT_GNU_dwo_name}));
  if (name.empty()) return "";
  const char* directory = unit.getCompilationDir();
  return fs::path(directory == nullptr ? "" : directory) / name;
}

}  // namespace fdo
