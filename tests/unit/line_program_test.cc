// Our line programs against LLVM's interpreter, on a program that uses every opcode.

#include "symbolize/line_program.h"

#include <gtest/gtest.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/MemoryBuffer.h>

#include <random>
#include <set>

#include "base/byte_cursor.h"

namespace fdo {
namespace {

using namespace std::string_view_literals;
using LlvmLineTable = llvm::DWARFDebugLine::LineTable;

std::string RandomLineProgram(std::mt19937& random) {
  std::string program;
  llvm::raw_string_ostream out(program);
  for (uint64_t sequence = 1; sequence <= 20; ++sequence) {
    out << "\0\x09\x02"sv;
    AppendInteger<uint64_t>(program, sequence << 32);
    for (int i = 0; i < 300; ++i) {
      // The header declares opcode 13, which no standard has, to take one operand.
      const auto opcode =
          static_cast<char>(random() % 3 == 0 ? 14 + random() % 242 : random() % 14);
      out << opcode;
      if (opcode == 0) out << "\x03\x04\x81" << static_cast<char>(random() % 128);
      if (opcode == 3) llvm::encodeSLEB128(static_cast<int64_t>(random() % 20000) - 9000, out);
      if (opcode == 9) AppendInteger<uint16_t>(program, random());
      if ("\x02\x04\x05\x0c\x0d"sv.find(opcode) != std::string_view::npos) {
        llvm::encodeULEB128(random() % 1000, out);
      }
    }
    out << "\0\x01\x01"sv;
  }
  return program;
}

// Version 4, with instructions of four bytes, lines from -5 to 8, 13 standard opcodes and no files.
std::string WithLineHeader(std::string_view program) {
  const auto fields = "\x04\x01\x01\xfb\x0e\x0e\0\x01\x01\x01\x01\0\0\0\x01\0\0\x01\x01\0\0"sv;
  std::string table;
  AppendInteger<uint32_t>(table, 6 + fields.size() + program.size());
  AppendInteger<uint16_t>(table, 4);
  AppendInteger<uint32_t>(table, fields.size());
  return table.append(fields).append(program);
}

std::array<uint64_t, 8> FieldsOf(const llvm::DWARFDebugLine::Row& row) {
  return {row.Address.Address, row.Line,   row.Column,      row.File,
          row.Discriminator,   row.IsStmt, row.PrologueEnd, row.EndSequence};
}

class LineProgram : public testing::Test {
 protected:
  void SetUp() override {
    const std::string bytes = WithLineHeader(program_);
    const auto context =
        llvm::DWARFContext::create(llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>>(), 8);
    llvm::DWARFDataExtractor data(bytes, /*IsLittleEndian=*/true, 8);
    uint64_t offset = 0;
    ASSERT_FALSE(
        llvm::errorToBool(theirs_.parse(data, &offset, *context, nullptr, llvm::consumeError)));
    ours_.Prologue = theirs_.Prologue;
  }

  bool Run(std::string_view program, ElfAddress lowest = 0) {
    const auto keeps = [&](AddressRange range) { return range.begin >= lowest; };
    return RunLineProgram(program, std::endian::little, keeps, ours_);
  }

  std::mt19937 random_{3};
  std::string program_ = RandomLineProgram(random_);
  LlvmLineTable theirs_;
  LlvmLineTable ours_;
};

TEST_F(LineProgram, GivesTheRowsThatLlvmGives) {
  ASSERT_TRUE(Run(program_));
  ASSERT_EQ(theirs_.Sequences.size(), 20);
  ASSERT_EQ(ours_.Sequences.size(), 20);
  ASSERT_EQ(ours_.Rows.size(), theirs_.Rows.size());
  for (size_t i = 0; i < ours_.Rows.size(); ++i) {
    ASSERT_EQ(FieldsOf(ours_.Rows[i]), FieldsOf(theirs_.Rows[i])) << "row " << i;
  }
}

TEST_F(LineProgram, KeepsOnlyTheWantedSequences) {
  ASSERT_TRUE(Run(program_, uint64_t{20} << 32));
  const llvm::DWARFDebugLine::Sequence& last = theirs_.Sequences.back();
  ASSERT_EQ(ours_.Sequences.size(), 1);
  EXPECT_EQ(ours_.Sequences[0].LowPC, last.LowPC);
  EXPECT_EQ(ours_.Sequences[0].HighPC, last.HighPC);
  EXPECT_EQ(ours_.Rows.size(), last.LastRowIndex - last.FirstRowIndex);
}

// The sequences start at 1 << 32, 2 << 32 and so on.
TEST_F(LineProgram, RunsOnlyTheSequencesOfTheWantedRanges) {
  const auto middle = [](uint64_t sequence) { return (sequence << 32) + (1 << 30); };
  const auto keeps = [](AddressRange range) { return range.begin >> 32 != 12; };
  const std::vector<AddressRange> wanted = {{middle(20), middle(21)},
                                            {middle(3), middle(5)},
                                            {middle(4), middle(4) + 1},
                                            {middle(12), middle(12) + 1}};
  ASSERT_TRUE(RunLineProgram(program_, std::endian::little, keeps, ours_, wanted));
  std::set<uint64_t> found;
  for (const llvm::DWARFDebugLine::Sequence& ours : ours_.Sequences) {
    const auto& theirs = theirs_.Sequences.at((ours.LowPC >> 32) - 1);
    EXPECT_TRUE(found.insert(ours.LowPC >> 32).second);
    ASSERT_EQ(ours.LastRowIndex - ours.FirstRowIndex, theirs.LastRowIndex - theirs.FirstRowIndex);
    for (size_t i = 0; i < ours.LastRowIndex - ours.FirstRowIndex; ++i) {
      ASSERT_EQ(FieldsOf(ours_.Rows[ours.FirstRowIndex + i]),
                FieldsOf(theirs_.Rows[theirs.FirstRowIndex + i]));
    }
  }
  EXPECT_EQ(found, (std::set<uint64_t>{3, 4, 5, 11, 20}));
}

TEST_F(LineProgram, NoticesACutInWhatItSkips) {
  EXPECT_FALSE(RunLineProgram(
      std::string_view(program_).substr(0, program_.size() - 3), std::endian::little,
      [](AddressRange) { return true; }, ours_, std::vector<AddressRange>()));
}

TEST_F(LineProgram, NoticesACut) {
  EXPECT_FALSE(Run(std::string_view(program_).substr(0, program_.size() - 3)));
}

TEST(LineHeader, IsRefusedWithAFormThatDoesNotExist) {
  // Version 5, with no standard opcodes, the directories "a" and "b", and no files.
  std::string header(
      "\x1c\0\0\0\x05\0\x08\0\x14\0\0\0\x01\x01\x01\xfb\x0e\x01"
      "\x01\x01\x08\x02"
      "a\0b\0"
      "\x02\x01\x1f\x02\x0f\0"sv);
  const auto is_known = [&] { return HasKnownPathForms({header, /*IsLittleEndian=*/true, 8}, 0); };
  EXPECT_TRUE(is_known());
  for (const size_t form : {20, 28, 30}) {
    const char right = std::exchange(header[form], '\x7f');
    EXPECT_FALSE(is_known()) << form;
    header[form] = right;
  }
}

}  // namespace
}  // namespace fdo
