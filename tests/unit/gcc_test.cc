#include <gtest/gtest.h>

#include "base/byte_cursor.h"
#include "formats/gcov_dump.h"
#include "formats/gcov_reader.h"
#include "formats/gcov_writer.h"
#include "gcc/dialect.h"
#include "gcc/inlining.h"
#include "gcc/statement_counts.h"
#include "model/merge.h"
#include "model/walk.h"
#include "symbolize/symbol_names.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

using namespace std::string_literals;

std::string Words(std::initializer_list<uint32_t> words) {
  std::string bytes;
  for (const uint32_t word : words) AppendInteger(bytes, word);
  return bytes;
}

// A function `main`, entered 7 times, that calls itself 5 times from 3.1, which ran 2^32 + 9 times.
std::string FileWith(uint32_t version, const std::string& summary, const std::string& names,
                     const std::string& timestamp) {
  return Words({0x67636461, version, 0}) + summary + Words({0xaa000000, 0}) + names +
         Words({0xac000000, 0, 1, 7, 0}) + timestamp +
         Words({1, 1, 0, 0x30001, 1, 9, 1, 7, 1, 0, 5, 0}) + Words({0xae000000, 0, 0}) +
         Words({0xaf000000, 384}) + std::string(128 * 12, '\0');
}

std::vector<std::string> FilesOfEachLayout() {
  return {FileWith(1, "", Words({2, 1, 0, 2}) + "main\0\0\0\0"s, ""),
          FileWith(2, "", Words({2, 1}) + '\0' + Words({5}) + "main\0"s, ""),
          FileWith(3, Words({0xa8000000}) + std::string(6 * 8, '\0'),
                   Words({1, 4}) + "a.c\0"s + Words({2, 1}) + '\0' + Words({~0U, 5}) + "main\0"s +
                       Words({0}),
                   Words({44, 0}))};
}

TEST(Gcov, ReadsEachLayout) {
  for (const std::string& file : FilesOfEachLayout()) {
    SourceProfile profile = ReadGcov(file, "in").profile;
    DropFiles(profile);
    EXPECT_EQ(DumpGcovText(profile), "main total:4294967305 head:7\n  3.1: 4294967305  main:5\n");
  }
}

TEST(Gcov, RefusesEveryCutOfAFile) {
  for (const std::string& file : FilesOfEachLayout()) {
    for (size_t size = 0; size < file.size(); ++size) {
      ASSERT_TRUE(FailsWith("in: ", [&] { ReadGcov(file.substr(0, size), "in"); })) << size;
    }
  }
}

TEST(Gcov, NamesTheVersion2ThatAutofdoMislabels) {
  const std::string file = FileWith(2, "", Words({2, 1, 0, 2}) + "main\0\0\0\0"s, "");
  EXPECT_TRUE(FailsWith("autofdo 0.19", [&] { ReadGcov(file, "in"); }));
}

TEST(Gcov, SummaryGivesTheSmallestCountThatReachesEachCutoff) {
  SourceProfile profile;
  profile.functions[{"f"}] = {.head = 3, .body = {{{1}, {900}}, {{2}, {95}}, {{3}, {5}}}};
  const std::string file = SerializeGcov(profile, GcovVersion::k3);
  ByteCursor in(file, "out");
  in.Skip(16);
  for (const uint64_t field : {1000, 900, 3, 3, 1, 16}) EXPECT_EQ(in.U64(), field);
  for (int entry = 0; entry < 16; ++entry) {
    const uint32_t cutoff = in.U32();
    EXPECT_EQ(in.U64(), cutoff <= 900000 ? 900 : cutoff <= 990000 ? 95 : 5) << cutoff;
    EXPECT_EQ(in.U64(), cutoff <= 900000 ? 1 : cutoff <= 990000 ? 2 : 3) << cutoff;
  }
}

TEST(Gcov, ClampsCountsThatGccWouldTakeForZero) {
  SourceProfile profile;
  profile.functions[{"f"}].head = kMaxCount;
  const GcovFile file = ReadGcov(SerializeGcov(profile, GcovVersion::k2), "in");
  EXPECT_EQ(file.profile.functions.at({"f"}).head, (Count{1} << 61) - 1);
}

TEST(Gcov, Version3ReadsBackTheZeroThatGccTakesForAOne) {
  SourceProfile profile;
  profile.functions[{"f"}] = {.total = 1001, .body = {{{1}, {1000}}, {{2}, {0}}, {{3}, {1}}}};
  const GcovFile file = ReadGcov(SerializeGcov(profile, GcovVersion::k3), "in");
  EXPECT_EQ(file.profile.functions, profile.functions);
}

TEST(Gcov, Version3KeepsNamesakesInDifferentFilesApart) {
  SourceProfile profile;
  profile.functions[{.function = "step", .file = "left.c"}] = {.head = 5, .timestamp = 70};
  profile.functions[{.function = "step", .file = "right.c"}] = {.head = 7, .timestamp = 60};
  profile.functions[{"anywhere"}].head = 9;
  const std::string file = SerializeGcov(profile, GcovVersion::k3);
  EXPECT_EQ(ReadGcov(file, "in").profile, profile);
  DropFiles(profile);
  EXPECT_EQ(profile.functions.at({"step"}), (FunctionProfile{.head = 12, .timestamp = 60}));
}

TEST(Gcov, AFunctionWithNoFileJoinsItsOnlyNamesake) {
  SourceProfile profile;
  for (const char* file : {"", "a.c"}) profile.functions[{.function = "f", .file = file}].head = 2;
  for (const char* file : {"", "a.c", "b.c"})
    profile.functions[{.function = "g", .file = file}].head = 2;
  JoinFunctionsWithoutFile(profile);
  EXPECT_EQ(profile.functions.size(), 4);
  EXPECT_EQ(profile.functions.at({.function = "f", .file = "a.c"}).head, 4);
}

TEST(SymbolNames, GiveTheWholeOfAPartThatClangOutlined) {
  for (const char* part : {"f.1.if.then", "f.12.extracted", "f.cold.2"}) {
    EXPECT_EQ(WholeOfOutlinedPart(part), "f");
  }
  EXPECT_EQ(WholeOfOutlinedPart("f.__uniq.77.1.for.body"), "f.__uniq.77");
  for (const char* whole : {"f", "f.1", "f.__uniq.77.resume", "f.omp_outlined.1.omp_outlined",
                            "f.part.0.isra.0", "f.1.llvm.77"}) {
    EXPECT_EQ(WholeOfOutlinedPart(whole), "") << whole;
  }
}

TEST(SymbolNames, TellFoldedFunctionsFromAliases) {
  using Symbols = std::vector<std::string_view>;
  const auto folded = [](std::string_view name, const Symbols& aliases) {
    return FoldedSymbols({.name = name, .aliases = aliases}, name);
  };
  EXPECT_EQ(folded("f", {"f.localalias", "g", "g.localalias"}), Symbols{"g"});
  EXPECT_EQ(folded("read", {"__libc_read"}), Symbols{});
  EXPECT_EQ(folded("_ZN1AC2Ev", {"_ZN1AC1Ev", "_ZN1BC1Ev", "_ZN1BC2Ev"}), Symbols{"_ZN1BC2Ev"});
  // The constructors of two classes that are called C1 and C2.
  EXPECT_EQ(folded("_ZN2C1C2Ev", {"_ZN2C2C2Ev"}), Symbols{"_ZN2C2C2Ev"});
}

TEST(GccDialect, StripsTheSuffixesThatEachReleaseIgnores) {
  const auto name = [](uint32_t major, const char* symbol) {
    return GccName(DialectOfGcc(major), {.name = symbol});
  };
  EXPECT_EQ(name(15, "f._omp_fn.0"), "f");
  EXPECT_EQ(name(16, "f._omp_fn.0"), "f._omp_fn.0");
  EXPECT_EQ(name(16, "f._omp_fn.0.cold"), "f._omp_fn.0");
  EXPECT_EQ(name(16, "nested.0"), "nested.0");
  EXPECT_EQ(name(16, "f.part.0.isra.1.lto_priv.2"), "f");
}

TEST(CountingPolicy, ReadsADiscriminatorAsItsUnitMeantIt) {
  for (const CountingPolicy& policy :
       {GccCountingPolicy(DialectOfGcc(15)), GccCountingPolicy(DialectOfGcc(16)),
        LlvmCountingPolicy({})}) {
    const auto fields = [&](DiscriminatorLayout layout, uint32_t bits) {
      const DiscriminatorFields found = policy.position({.discriminators = layout}, bits);
      return std::tuple(found.key, found.multiplier, found.copy);
    };
    EXPECT_EQ(fields(DiscriminatorLayout::kGcc16, 33792 + 2), std::tuple(2, 4, 1));
    EXPECT_EQ(fields(DiscriminatorLayout::kNumber, 33), std::tuple(33, 1, 0));
    EXPECT_EQ(fields(DiscriminatorLayout::kLlvm, 33), std::tuple(0, 8, 0));
  }
}

TEST(GccDialect, FollowsTheCompilerOfMostSamplesWithinTheVersionAskedFor) {
  const std::map<Compiler, Count> compilers = {{{Compiler::Family::kGcc, 11}, 30},
                                               {{Compiler::Family::kGcc, 14}, 70}};
  Diagnostics diagnostics;
  EXPECT_EQ(ChooseDialect({}, compilers, "app", diagnostics).major, 14);
  ASSERT_EQ(diagnostics.lines().size(), 1);
  EXPECT_NE(diagnostics.lines()[0].find("GCC 11 built 30.0%"), std::string::npos);
  EXPECT_EQ(ChooseDialect({GcovVersion::k2}, compilers, "app", diagnostics).major, 14);
  EXPECT_EQ(ChooseDialect({GcovVersion::k3}, compilers, "app", diagnostics).major, 16);
}

std::string Dump(SourceProfile& profile) {
  for (auto& [context, function] : profile.functions) RecomputeTotals(function);
  return DumpGcovText(profile);
}

TEST(GccInlining, SharesASmallPartAmongItsHeadersAndOutlinesThoseOfALargeOne) {
  SourceProfile profile;
  profile.functions[{"main"}].inlinees[{{1}, "f"}] = {
      .head = 100, .body = {{{0}, {30, {{"f.part", 30}}}}, {{1}, {100}}}};
  profile.functions[{"f"}] = {.head = 50, .body = {{{0}, {10, {{"f.part", 10}}}}, {{1}, {50}}}};
  profile.functions[{"f.part"}] = {.head = 40, .body = {{{2}, {400}}}};
  Dump(profile);
  SourceProfile large = profile;
  RejoinParts(profile);
  EXPECT_EQ(Dump(profile),
            "main total:430 head:0\n  1: f total:430\n    0: 30\n    1: 100\n    2: 300\n"
            "f total:160 head:50\n  0: 10\n  1: 50\n  2: 100\n");

  for (uint32_t line = 3; line < 30; ++line) large.functions[{"f.part"}].body[{line}];
  RejoinParts(large);
  EXPECT_TRUE(large.functions[{"main"}].inlinees.empty());
  EXPECT_EQ(large.functions[{"main"}].body[{1}].call_targets["f"], 100);
  EXPECT_EQ(large.functions[{"f"}].head, 150);
  EXPECT_EQ(large.functions[{"f"}].body[{2}].count, 400);
}

TEST(GccInlining, CompletesACopyThatCalledWhatTheOthersInlined) {
  SourceProfile profile;
  FunctionProfile& main = profile.functions[{"main"}];
  main.inlinees[{{1}, "g"}].inlinees[{{5}, "h"}].body = {{{1}, {80}}, {{2}, {40}}};
  main.inlinees[{{2}, "g"}].body = {{{5}, {20, {{"h", 20}}}}};
  Dump(profile);
  CountInlinedCalls("main", {}, main);
  AddInstancesToTopLevel({"h"}, 2, profile);
  CompleteInstances(2, profile);
  EXPECT_EQ(Dump(profile),
            "main total:350 head:0\n  1: 80\n  2: 20\n"
            "  1: g total:200\n    5: 80\n    5: h total:120\n      1: 80\n      2: 40\n"
            "  2: g total:50\n    5: 20\n    5: h total:30\n      1: 20\n      2: 10\n"
            "g total:250 head:100\n  5: 100\n  5: h total:150\n    1: 100\n    2: 50\n");
}

// if (...) { 2, 3 } else { 4, 5 }, and then 6, 7. Each instruction is a byte, at its own index.
SampledFunction Diamond() {
  SampledFunction diamond{.function = {.ranges = {{0, 8}}}};
  for (ElfAddress at = 0; at < 8; ++at) diamond.instructions.push_back({at, 0, 1, Flow::kNext});
  diamond.instructions[1] = {1, 4, 1, Flow::kConditionalJump};
  diamond.instructions[3] = {3, 6, 1, Flow::kJump};
  diamond.instructions[7].flow = Flow::kReturn;
  static const Declaration kDeclaration;
  diamond.source.scopes = {{&kDeclaration}};
  return diamond;
}

TEST(Statements, AddCopiesOnExclusivePathsAndStayBelowTheirMarkers) {
  SampledFunction diamond = Diamond();
  // Line 20 was hoisted out of the first arm, line 30 copied into both, and line 10 spread out.
  for (const uint32_t line : {20, 10, 30, 20, 30, 40, 10, 50}) {
    const ElfAddress at = diamond.source.spans.size();
    diamond.source.spans.push_back({.range = {at, at + 1}, .line = line});
  }
  diamond.source.statements = {{2, 20, 1}};
  FunctionCounts counts{.instructions = {100, 100, 30, 30, 70, 70, 100, 100}};
  CountStatements(diamond, FlowGraph(diamond, {}), counts);
  EXPECT_EQ(counts.instructions, std::vector<Count>({30, 100, 100, 30, 100, 70, 100, 100}));
}

// From GCC 17 on, every block that is duplicated gets a number.
TEST(Statements, AddNumberedCopiesUpOnce) {
  SampledFunction diamond = Diamond();
  diamond.source.unit =
      std::make_shared<SourceUnit>(SourceUnit{.discriminators = DiscriminatorLayout::kGcc16});
  // Line 10 begins before the branch, and its end was copied into both arms. So was all of line 20.
  for (const auto& [line, copy] :
       {std::pair(10U, 0U), {30, 0}, {10, 1}, {20, 1}, {10, 2}, {20, 2}, {40, 0}, {40, 0}}) {
    const ElfAddress at = diamond.source.spans.size();
    diamond.source.spans.push_back(
        {.range = {at, at + 1}, .line = line, .discriminator = copy << 15});
  }
  diamond.source.statements = {{0, 10, 1}, {3, 20, 1}, {5, 20, 1}};
  FunctionCounts counts{.instructions = {100, 100, 30, 30, 70, 70, 100, 100}};
  CountStatements(diamond, FlowGraph(diamond, {}), counts);
  const std::vector<Count>& of = counts.instructions;
  EXPECT_EQ(of[0] + of[2] + of[4], 100);
  EXPECT_EQ(of[3] + of[5], 100);
}

TEST(Statements, CountTheEntriesOfAnInlinedCallByItsMarker) {
  SampledFunction diamond = Diamond();
  // The call is in the first arm, but an instruction of its first line was hoisted.
  const Declaration callee{.line = 70};
  diamond.source.scopes.push_back({.declaration = &callee, .call_line = 20});
  for (const uint32_t line : {71, 10, 20, 72, 40, 40, 50, 50}) {
    const ElfAddress at = diamond.source.spans.size();
    diamond.source.spans.push_back({{at, at + 1}, /*scope=*/line > 70 ? 1U : 0U, line});
  }
  diamond.source.statements = {{2, 20, 1}, {2, 70, 1}};
  FunctionCounts counts{.instructions = {100, 100, 30, 30, 70, 70, 100, 100}};
  CountStatements(diamond, FlowGraph(diamond, {}), counts);
  EXPECT_EQ(counts.scope_entries, std::vector<Count>({0, 30}));
}

TEST(Statements, IgnoreTheMarkersOfTheSameLineInAnotherFile) {
  SampledFunction diamond = Diamond();
  for (const uint32_t line : {20, 10, 30, 20, 40, 40, 50, 50}) {
    const ElfAddress at = diamond.source.spans.size();
    diamond.source.spans.push_back({.range = {at, at + 1}, .line = line, .file = 1});
  }
  diamond.source.statements = {{0, 20, 3, /*file=*/2}, {2, 20, 1, /*file=*/1}};
  FunctionCounts counts{.instructions = {100, 100, 30, 30, 70, 70, 100, 100}};
  CountStatements(diamond, FlowGraph(diamond, {}), counts);
  EXPECT_EQ(counts.instructions[0], 30);
}

}  // namespace
}  // namespace fdo
