// Our reader of debugging information entries against LLVM's, on random units that use every form.

#include "symbolize/unit_entries.h"

#include <gtest/gtest.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/MemoryBuffer.h>

#include <random>

#include "base/error.h"
#include "symbolize/entry_ranges.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;

// One DWARF 5 unit, whose root has all other entries as its children.
class RandomUnit : public testing::TestWithParam<int> {
 protected:
  static constexpr int kEntries = 400;  // Codes from 128 on take two bytes.
  static constexpr int kPooled = 5;
  static constexpr uint32_t kListsHeader = 12;

  void SetUp() override {
    Put(pool_, {{4 + 8 * kPooled, 4}, {5, 2}, {8, 1}, {0, 1}});
    for (int i = 0; i < kPooled; ++i) Put(pool_, {{Address(), 8}});
    Put(lists_, {{0, 4}, {5, 2}, {8, 1}, {0, 1}, {1, 4}, {4, 4}});
    AddList();
    Put(info_, {{0, 4}, {5, 2}, {dwarf::DW_UT_compile, 1}, {8, 1}, {0, 4}});
    Open(1, dwarf::DW_TAG_compile_unit, /*has_children=*/true);
    Add(dwarf::DW_AT_low_pc, dwarf::DW_FORM_addr, 0x1000, 8);
    Add(dwarf::DW_AT_addr_base, dwarf::DW_FORM_sec_offset, 8, 4);
    Add(dwarf::DW_AT_rnglists_base, dwarf::DW_FORM_sec_offset, kListsHeader, 4);
    for (int code = 2; code < kEntries; ++code) AddEntry(code == kEntries - 1 ? 20000 : code);
    abbreviations_.append(3, '\0');
    info_ += '\0';
    for (std::string* section : {&info_, &lists_}) {
      std::string length;
      Put(length, {{section->size() - 4, 4}});
      section->replace(0, 4, length);
    }
  }

  llvm::DWARFUnit& Parse() {
    sections_.clear();
    for (const auto& [name, bytes] : {std::pair("debug_info", &info_),
                                      {"debug_addr", &pool_},
                                      {"debug_abbrev", &abbreviations_},
                                      {"debug_rnglists", &lists_}}) {
      sections_[name] = llvm::MemoryBuffer::getMemBufferCopy(*bytes);
    }
    context_ = llvm::DWARFContext::create(sections_, 8, order_ == std::endian::little,
                                          llvm::consumeError, llvm::consumeError);
    return *context_->getUnitAtIndex(0);
  }

  std::optional<std::vector<AddressRange>> RangesOf(const DwarfEntry& entry) const {
    EntryRanges place;
    entry.ForEachAttribute([&](const DwarfAttribute& attribute) { place.Note(attribute); });
    std::vector<AddressRange> ranges;
    if (llvm::errorToBool(place.Read(entry, lists_, ranges))) return std::nullopt;
    return ranges;
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  std::string info_;

 private:
  // Pairs of a value and its size. A size of 0 means ULEB128.
  void Put(std::string& out, std::initializer_list<std::pair<uint64_t, int>> numbers) const {
    for (const auto& [value, size] : numbers) {
      llvm::raw_string_ostream stream(out);
      if (size == 0) llvm::encodeULEB128(value, stream);
      for (int i = 0; i < size; ++i) {
        stream << static_cast<char>(value >> 8 * (order_ == std::endian::big ? size - 1 - i : i));
      }
    }
  }

  uint64_t Number() { return random_() >> random_() % 64; }
  uint64_t Address() { return random_() % 8 == 0 ? ~uint64_t{0} : random_() >> 20; }

  void Open(int code, dwarf::Tag tag, bool has_children) {
    if (code != 1) abbreviations_.append(2, '\0');
    Put(abbreviations_, {{code, 0}, {tag, 0}, {has_children, 1}});
    Put(info_, {{code, 0}});
  }

  void Add(dwarf::Attribute name, dwarf::Form form, uint64_t value, int size) {
    Put(abbreviations_, {{name, 0}, {form, 0}});
    Put(info_, {{value, size}});
  }

  void AddList() {
    for (int left = random_() % 6; left > 0; --left) {
      const uint64_t kind = 1 + random_() % 7;
      const uint64_t index = random_() % kPooled;
      Put(lists_, {{kind, 1}});
      if (kind <= dwarf::DW_RLE_startx_length) Put(lists_, {{index, 0}});
      if (kind == dwarf::DW_RLE_offset_pair) Put(lists_, {{random_() % 999, 0}});
      if (kind >= dwarf::DW_RLE_base_address) Put(lists_, {{Address(), 8}});
      if (kind == dwarf::DW_RLE_base_addressx || kind == dwarf::DW_RLE_base_address) continue;
      Put(lists_, {{random_() % kPooled, kind == dwarf::DW_RLE_start_end ? 8 : 0}});
    }
    lists_ += '\0';
  }

  void AddValue(dwarf::Form form) {
    const int length = random_() % 200;
    if (const auto size = dwarf::getFixedFormByteSize(form, {5, 8, dwarf::DWARF32})) {
      for (int i = 0; i < *size; ++i) info_ += static_cast<char>(random_());
    } else if (form == dwarf::DW_FORM_string) {
      info_.append(length, 'x') += '\0';
    } else if (form == dwarf::DW_FORM_indirect) {
      Put(info_, {{dwarf::DW_FORM_data2, 0}, {Number(), 2}});
    } else if (IsBlock(form)) {
      const int width = form == dwarf::DW_FORM_block1   ? 1
                        : form == dwarf::DW_FORM_block2 ? 2
                        : form == dwarf::DW_FORM_block4 ? 4
                                                        : 0;
      Put(info_, {{length, width}});
      info_.append(length, 'x');
    } else {
      Put(info_, {{Number() >> 8, 0}});
    }
  }

  void AddEntry(int code) {
    Open(code, dwarf::DW_TAG_inlined_subroutine, /*has_children=*/false);
    for (int left = random_() % 5; left > 0; --left) {
      const auto form = static_cast<dwarf::Form>(3 + random_() % (dwarf::DW_FORM_addrx4 - 2));
      Put(abbreviations_, {{dwarf::DW_AT_call_line, 0}, {form, 0}});
      if (form == dwarf::DW_FORM_implicit_const) {
        Put(abbreviations_, {{random_() % 999, 0}});
      } else {
        AddValue(form);
      }
    }
    const uint64_t kind = random_() % 6;
    if (kind == 0) Add(dwarf::DW_AT_low_pc, dwarf::DW_FORM_addrx, random_() % kPooled, 0);
    if (kind == 1 || kind == 2) Add(dwarf::DW_AT_low_pc, dwarf::DW_FORM_addr, Address(), 8);
    if (kind <= 1) Add(dwarf::DW_AT_high_pc, dwarf::DW_FORM_data4, Number(), 4);
    if (kind == 2) Add(dwarf::DW_AT_high_pc, dwarf::DW_FORM_addr, Number(), 8);
    if (kind == 3) Add(dwarf::DW_AT_ranges, dwarf::DW_FORM_rnglistx, 0, 0);
    if (kind != 4) return;
    Add(dwarf::DW_AT_ranges, dwarf::DW_FORM_sec_offset, lists_.size(), 4);
    AddList();
  }

 protected:
  static bool IsBlock(dwarf::Form form) {
    return form == dwarf::DW_FORM_block1 || form == dwarf::DW_FORM_block2 ||
           form == dwarf::DW_FORM_block4 || form == dwarf::DW_FORM_block ||
           form == dwarf::DW_FORM_exprloc;
  }

 private:
  std::endian order_ = GetParam() % 2 == 0 ? std::endian::little : std::endian::big;
  std::string abbreviations_;
  std::string pool_;
  std::string lists_;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections_;
  std::unique_ptr<llvm::DWARFContext> context_;
};

TEST_P(RandomUnit, HasTheEntriesValuesAndRangesThatLlvmFinds) {
  llvm::DWARFUnit& unit = Parse();
  ASSERT_EQ(unit.getNumDIEs(), kEntries);
  UnitEntries entries(unit, "unit");
  // The second time, every abbreviation is known.
  for (int pass = 0; pass < 2; ++pass) {
    uint64_t offset = entries.begin();
    for (const llvm::DWARFDebugInfoEntry& expected : unit.dies()) {
      const llvm::DWARFDie die(&unit, &expected);
      ASSERT_EQ(offset, die.getOffset());
      const DwarfEntry entry = entries.At(offset);
      offset = entries.After(entry);
      ASSERT_EQ(entry.shape.tag, die.getTag());
      if (die.isNULL()) continue;
      auto theirs = die.attributes().begin();
      entry.ForEachAttribute([&](const DwarfAttribute& attribute) {
        const dwarf::Form form = theirs->Value.getForm();
        EXPECT_EQ(attribute.name, theirs->Attr);
        EXPECT_EQ(attribute.form, form);
        if (!IsBlock(form) && form != dwarf::DW_FORM_string && form != dwarf::DW_FORM_data16) {
          EXPECT_EQ(attribute.value, theirs->Value.getRawUValue()) << "form " << form;
        }
        ++theirs;
      });
      std::vector<AddressRange> ranges;
      for (const auto& range : llvm::cantFail(die.getAddressRanges())) {
        ranges.push_back({range.LowPC, range.HighPC});
      }
      EXPECT_EQ(RangesOf(entry), ranges);
    }
    EXPECT_EQ(offset, entries.end());
  }
}

TEST_P(RandomUnit, StaysWithinADamagedUnit) {
  constexpr size_t kHeaderAndRoot = 29;
  int refused = 0;
  for (int round = 0; round < 50; ++round) {
    const std::string whole = info_;
    for (int i = 0; i < 40; ++i) {
      info_[kHeaderAndRoot + random_() % (info_.size() - kHeaderAndRoot)] =
          static_cast<char>(random_());
    }
    llvm::DWARFUnit& unit = Parse();
    ASSERT_TRUE(unit.getUnitDIE());
    UnitEntries entries(unit, "unit");
    try {
      for (uint64_t offset = entries.begin(); offset < entries.end();) {
        const DwarfEntry entry = entries.At(offset);
        offset = entries.After(entry);
        ASSERT_LE(offset, entries.end());
        if (entry.shape.has_code) RangesOf(entry);
      }
    } catch (const Error& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("unit: ")) << error.what();
      ++refused;
    }
    info_ = whole;
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomUnit, testing::Range(0, 4));

}  // namespace
}  // namespace fdo
