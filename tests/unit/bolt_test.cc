#include <gtest/gtest.h>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "bolt/address_translation.h"
#include "formats/fdata.h"

namespace fdo {
namespace {

std::string Rewritten(std::string_view text) { return SerializeFdata(ParseFdata(text, "in")); }

std::string Refusal(std::string_view text) {
  try {
    ParseFdata(text, "in");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Fdata, SortsAndAddsLinesAndPutsMemoryLast) {
  EXPECT_EQ(Rewritten("4 f 8 3 [unknown] ff00 7\n1 g 1a 1 f 0 1 10\n1 f 2 1 f 9 0 4\n"
                      "1 g 1a 1 f 0 2 20\n"),
            "1 f 2 1 f 9 0 4\n1 g 1a 1 f 0 3 30\n4 f 8 3 [unknown] ff00 7\n");
}

TEST(Fdata, WritesHeadersInTheOrderThatBoltReads) {
  EXPECT_EQ(Rewritten("boltedcollection\nno_lbr cycles:u\n1 f 4 12\n"),
            "no_lbr cycles:u\nboltedcollection\n1 f 4 12\n");
}

TEST(Fdata, KeepsEscapedNames) {
  constexpr std::string_view kLine = "1 a\\ b\\\\ 0 1 a\\ b\\\\ 4 0 1\n";
  EXPECT_EQ(ParseFdata(kLine, "in").symbols.at(0).name, "a b\\");
  EXPECT_EQ(Rewritten(kLine), kLine);
}

TEST(Fdata, ReadsFilesAsEditorsSaveThem) {
  constexpr std::string_view kText = "\xef\xbb\xbf# note\r\n\r\n 1  f\t0x1A 1 g 0 0 5 \r\n# end";
  EXPECT_TRUE(LooksLikeFdata(kText));
  EXPECT_EQ(Rewritten(kText), "1 f 1a 1 g 0 0 5\n");
  EXPECT_FALSE(LooksLikeFdata("main:10:0\n 1: 10\n"));
  EXPECT_FALSE(LooksLikeFdata("1\n10-20:3\n"));
}

TEST(Fdata, RefusesDamage) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "in: the profile is empty"},
           {"no_lbr\n", "in: the profile is empty"},
           {"1 f 0 1 g 0 0 5\n1 f 4 1 g 0 0 12", "in:2: the last line has no newline"},
           {"1 f 0 1 g 0 5\n", "in:1: expected a decimal count but found the end"},
           {"1 f 0 1 g 0 0 -5\n", "in:1: expected a decimal count"},
           {"1 f zz 1 g 0 0 5\n", "in:1: expected a hexadecimal offset"},
           {"1 f 0 1 g\r 0 0 5\n1 f 4 1 g 0 0 5\n", "in:1: expected a name"},
           {"1 f 0 4 g 0 0 5\n", "in:1: expected a symbol kind"},
           {"no_lbr\n1 f 0 1 g 0 0 5\n", "in:2: expected the end of the line"},
           {"1 f 0 1 g 0 0 5\nno_lbr\n", "in:2: no_lbr follows counts of another kind"}}) {
    EXPECT_TRUE(Refusal(text).starts_with(message)) << Refusal(text);
  }
}

TEST(BranchProfile, AddsWithWeights) {
  BranchProfile sum = ParseFdata("1 b 1 1 d 0 1 10\n4 b 1 4 data 8 1\n", "in");
  EXPECT_FALSE(
      AddProfile(sum, ParseFdata("1 a 1 1 c 0 0 1\n1 b 1 1 d 0 2 5\n4 b 1 4 data 8 2\n", "in"), 3));
  EXPECT_EQ(SerializeFdata(sum), "1 a 1 1 c 0 0 3\n1 b 1 1 d 0 7 25\n4 b 1 4 data 8 7\n");
}

TEST(BranchProfile, SaturatesAtTheLargestCountThatBoltReads) {
  BranchProfile sum = ParseFdata("no_lbr\n1 f 0 9223372036854775800\n", "in");
  EXPECT_TRUE(AddProfile(sum, ParseFdata("no_lbr\n1 f 0 8\n1 g 0 4\n", "in"), Count{1} << 62));
  EXPECT_EQ(SerializeFdata(sum), "no_lbr\n1 f 0 9223372036854775807\n1 g 0 9223372036854775807\n");
}

std::string NoteOf(std::string_view table) {
  std::string note;
  for (const size_t word : {size_t{5}, table.size(), size_t{1}})
    AppendInteger<uint32_t>(note, word);
  return StrCat(note, std::string_view("BOLT\0\0\0\0", 8), table);
}

using std::string_view_literals::operator""sv;

// At 0x1000: a block and a branch at 4 that stayed, then at 6 the block from 0x20. At 0x1046: a
// cold fragment with the block from 6.
constexpr std::string_view kTable =
    "\1\200\40HASHHASH\3\1\3\2\2\0HASHHASH\0\4\2\67HASHHASH\2\6"
    "\1\100\0\6\1\1\0\0HASHHASH\1"sv;

TEST(AddressTranslation, GivesOriginalOffsets) {
  const AddressTranslation translation(NoteOf(kTable), "app");
  const TranslatedFragment* main = translation.FragmentAt(0x1000);
  const TranslatedFragment* cold = translation.FragmentAt(0x1046);
  ASSERT_TRUE(main != nullptr && cold != nullptr);
  EXPECT_EQ(main->OriginalSource(3), 0U);
  EXPECT_EQ(main->OriginalSource(4), 4U);
  EXPECT_EQ(main->OriginalSource(9), 0x20U);
  EXPECT_EQ(main->OriginalTarget(9), 0x23U);
  EXPECT_EQ(cold->function, 0x1000U);
  EXPECT_EQ(cold->OriginalTarget(0), 6U);
  EXPECT_EQ(translation.FragmentAt(0x1004), nullptr);
}

TEST(AddressTranslation, RefusesATableOfAnyOtherLength) {
  for (size_t size = 0; size < kTable.size(); ++size) {
    EXPECT_THROW(AddressTranslation(NoteOf(kTable.substr(0, size)), "app"), Error) << size;
  }
  EXPECT_THROW(AddressTranslation(NoteOf(StrCat(kTable, '\1')), "app"), Error);
}

}  // namespace
}  // namespace fdo
