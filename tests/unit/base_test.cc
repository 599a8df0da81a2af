#include <gtest/gtest.h>

#include <atomic>
#include <regex>

#include "base/byte_cursor.h"
#include "base/count.h"
#include "base/interval_map.h"
#include "base/line_reader.h"
#include "base/mapped_file.h"
#include "base/name_pattern.h"
#include "base/parallel.h"
#include "base/pipeline.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

using namespace std::string_view_literals;

TEST(Count, ClampsInsteadOfWrapping) {
  EXPECT_EQ(SaturatingAdd(kMaxCount - 1, 2), kMaxCount);
  EXPECT_EQ(SaturatingMultiply(Count{1} << 32, Count{1} << 32), kMaxCount);
  EXPECT_EQ(SaturatingMultiply(6, 7), 42U);
}

TEST(Text, NumbersAreTakenWholeOrNotAtAll) {
  EXPECT_EQ(ParseHex("0XaB"), 0xabU);
  EXPECT_EQ(ParseHex("0x"), std::nullopt);
  EXPECT_EQ(ParseDecimal("12x"), std::nullopt);
  EXPECT_EQ(ParseDecimal("-1"), std::nullopt);
  EXPECT_EQ(ParseDecimal("18446744073709551616"), std::nullopt);
}

TEST(LineReader, SkipsWhatEditorsAdd) {
  LineReader lines("\xef\xbb\xbf# note\r\n\r\n  one \r\n\t\ntwo", "f");
  EXPECT_EQ(lines.Next(), "  one");
  EXPECT_EQ(lines.Next(), "two");
  EXPECT_TRUE(FailsWith("f:5: bad", [&] { lines.FailHere("bad"); }));
  EXPECT_EQ(lines.Next(), std::nullopt);
}

TEST(NamePattern, AgreesWithTheStandardLibrary) {
  const std::vector<std::string> names = {"",    "a",  "b",      "ab",  "aab",     "abab",
                                          "a b", "A1", "a::b()", "a]}", "_ZN1aEv", "ba\xc3\xa9"};
  for (const char* pattern : {"",
                              "a",
                              "^a",
                              "b$",
                              "a|b|",
                              "a*b",
                              "(ab)+",
                              "(?:a|b){2,3}",
                              "a{2}b",
                              "a{1,}?b?",
                              "(a*)*b",
                              "[^a]",
                              "[a-c]+",
                              "[[:upper:]]\\d",
                              "[\\]}]",
                              "]}",
                              "\\w+\\s\\S",
                              "\\bb",
                              "\\Bb",
                              "[^]+",
                              "\\x61\\u0062",
                              ".*\\(\\)",
                              "a(?=b)",
                              "^(?!_Z).*",
                              "(?=.*b)(?!.*aa).+",
                              "a(?=b(?!a))",
                              "\\x61+?b\\+?",
                              "[+b]+\\\\*"}) {
    const std::regex regex(pattern);
    const NamePattern whole = WholeNamePattern(pattern, "--flag");
    const NamePattern part = PartOfNamePattern(pattern, "--flag");
    for (const std::string& name : names) {
      EXPECT_EQ(whole(name), std::regex_match(name, regex)) << pattern << " on " << name;
      EXPECT_EQ(part(name), std::regex_search(name, regex)) << pattern << " in " << name;
    }
  }
}

TEST(NamePattern, NeitherHangsNorOverflowsTheStack) {
  const std::string name(100'000, 'a');
  EXPECT_FALSE(PartOfNamePattern("(a*)*b", "--flag")(name));
  EXPECT_FALSE(PartOfNamePattern("(\\w+\\s*)+[!?]", "--flag")(name));
  EXPECT_TRUE(WholeNamePattern("((?=a*$)a|aa)+", "--flag")(name));
  EXPECT_TRUE(WholeNamePattern("(\\w+)+[!?]|a*", "--flag")(name));
  EXPECT_TRUE(WholeNamePattern(std::string(30'000, 'a'), "--flag")(name.substr(0, 30'000)));
  EXPECT_TRUE(FailsWith("takes too much work",
                        [&] { PartOfNamePattern("(\\w{1,}\\s*)+[!?]", "--flag")(name); }));
  EXPECT_TRUE(WholeNamePattern("(a?){1000}", "--flag")("a"));
  EXPECT_TRUE(WholeNamePattern(std::string(1800, '(') + std::string(1800, ')'), "--flag")(""));
  for (const std::string& pattern :
       std::vector<std::string>{"*a", "a{", "a{2,1}", "(a", "a)", "a)(b", "(a?){30000}", "[a", "\\",
                                "(a)\\1", "(){99999999999}", "((a{999}){999}){999}",
                                std::string(100'000, '('), "a" + std::string(100'000, '*')}) {
    EXPECT_TRUE(FailsWith("--flag: ", [&] { WholeNamePattern(pattern, "--flag"); }))
        << pattern.substr(0, 20);
  }
}

TEST(ByteCursor, ReadsTheExamplesOfTheDwarfStandard) {
  ByteCursor cursor("\xb9\x64\x80\x7f\x7e\xff\x00"sv, "f");
  EXPECT_EQ(cursor.Uleb128(), 12857U);
  EXPECT_EQ(cursor.Sleb128(), -128);
  EXPECT_EQ(cursor.Sleb128(), -2);
  EXPECT_EQ(cursor.Sleb128(), 127);
}

TEST(ByteCursor, RefusesLengthsThatOverflow) {
  ByteCursor cursor("\x01\x02\x03\x04"sv, "f", std::endian::big);
  EXPECT_EQ(cursor.U16(), 0x0102);
  EXPECT_TRUE(FailsWith("f: the data ends early at byte 2", [&] { cursor.Items(1ULL << 61, 8); }));
}

TEST(IntervalMap, TheEarlierRangeKeepsAnOverlap) {
  IntervalMap<char> map;
  map.Add({15, 30}, 'b');
  map.Add({10, 20}, 'a');
  map.Add({10, 20}, 'c');
  map.Freeze();
  EXPECT_EQ(map.Find(9), nullptr);
  EXPECT_EQ(map.Find(19)->value, 'a');
  EXPECT_EQ(map.Find(20)->value, 'b');
  EXPECT_EQ(map.Find(30), nullptr);
}

TEST(OutputFile, LeavesTheEarlierFileUntilCommitted) {
  const ScratchDirectory scratch;
  const std::string path = scratch.Write("out", "earlier");
  OutputFile(path).Append("abandoned");
  EXPECT_EQ(MappedFile(path).bytes(), "earlier");
  EXPECT_EQ(ListDirectory(scratch.Path("")).size(), 1U);
}

TEST(OutputFile, WritesThroughASymbolicLink) {
  const ScratchDirectory scratch;
  std::filesystem::create_symlink("target", scratch.Path("link"));
  scratch.Write("link", "new");
  EXPECT_EQ(MappedFile(scratch.Path("target")).bytes(), "new");
}

TEST(Pipeline, ConsumesEachItemOnceAndReportsTheEarliestFailure) {
  for (const int jobs : {1, 4}) {
    std::atomic<int> sum = 0;
    const auto run = [&](int bad_to_produce, int bad_to_consume) {
      const auto produce = [&, next = 0]() mutable {
        if (next == bad_to_produce) Fail("producing");
        return next < 1000 ? std::optional(next++) : std::nullopt;
      };
      Pipeline<int>::Run(jobs, 3, produce, [&](int item, int) {
        if (item >= bad_to_consume) Fail('<', item, '>');
        sum += item;
      });
    };
    run(2000, 2000);
    EXPECT_EQ(sum, 499500);
    EXPECT_TRUE(FailsWith("<7>", [&] { run(9, 7); }));
    EXPECT_TRUE(FailsWith("producing", [&] { run(7, 7); }));
  }
}

TEST(ParallelFor, RunsEachIndexOnceAndReportsTheFirstFailure) {
  std::atomic<size_t> sum = 0;
  ParallelFor(4, 1000, [&](size_t index, int) { sum += index; });
  EXPECT_EQ(sum, 499500U);
  EXPECT_TRUE(FailsWith("<7>", [] {
    ParallelFor(4, 100, [](size_t index, int) {
      if (index >= 7) Fail('<', index, '>');
    });
  }));
}

}  // namespace
}  // namespace fdo
