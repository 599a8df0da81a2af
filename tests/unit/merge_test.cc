#include "model/merge.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "base/byte_cursor.h"
#include "base/mapped_file.h"
#include "formats/fdata.h"
#include "formats/gcov_reader.h"
#include "formats/gcov_writer.h"
#include "formats/llvm_sample_reader.h"
#include "merge/merge_profiles.h"
#include "model/overlap.h"
#include "model/rename.h"
#include "model/summary.h"
#include "model/trim.h"
#include "model/walk.h"
#include "report/names.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

constexpr int kRounds = 40;
constexpr int kMergeRounds = 5;

// Draws from few names and locations, so that profiles share most keys.
class RandomProfiles {
 public:
  RandomProfiles(unsigned seed, ProfileTraits traits, Count limit)
      : random_(seed), traits_(traits), limit_(limit) {}

  SourceProfile Next() {
    SourceProfile profile{.traits = traits_};
    for (uint64_t left = 1 + Below(6); left > 0; --left) {
      FunctionContext context{Name()};
      for (uint64_t callers = traits_.context_sensitive ? Below(3) : 0; callers > 0; --callers) {
        context.callers.push_back({Name(), Place()});
      }
      FunctionProfile& function = profile.functions[context];
      function = Function(context.function, traits_.context_sensitive ? 0 : 3);
      function.head = Number();
    }
    // Text has no flag for it but this attribute.
    if (traits_.pre_inlined) profile.functions.begin()->second.attributes |= kShouldBeInlined;
    return profile;
  }

  std::string NextFdata() {
    std::string text;
    for (uint64_t left = 1 + Below(30); left > 0; --left) {
      StrAppend(text, "1 f", Below(3), ' ', Below(3), " 1 f", Below(3), " 0 ", Number(), ' ',
                Number(), '\n');
    }
    return text;
  }

 private:
  uint64_t Below(uint64_t bound) { return random_() % bound; }

  Count Number() {
    const std::array<Count, 6> choices = {0, 1, Below(1000), Below(limit_), limit_ / 2, limit_};
    return choices[Below(choices.size())];
  }

  std::string Name() {
    const std::array<std::string, 6> names = {"main", "_ZN1a1bEv",      "f.__uniq.12",
                                              "a::b", "x<int, char>()", "caf\xc3\xa9"};
    const std::string& name = names[Below(names.size())];
    return traits_.md5_names ? Md5Name(name) : name;
  }

  Location Place() {
    const std::array<Location, 5> places = {{{0, 0}, {1, 0}, {1, 2}, {70, 65535}, {65535, 0}}};
    return places[Below(places.size())];
  }

  FunctionProfile Function(const std::string& name, int levels) {
    FunctionProfile function;
    function.total = Number();
    if (traits_.probe_based) function.checksum = std::hash<std::string>()(name);
    if (traits_.context_sensitive) function.attributes = Below(2);
    if (traits_.pre_inlined) function.attributes = Below(8);
    for (uint64_t left = Below(5); left > 0; --left) {
      LocationCounts& counts = function.body[Place()];
      counts.count = Number();
      while (Below(3) == 0) counts.call_targets[Name()] = Number();
    }
    for (uint64_t left = levels > 0 ? Below(3) : 0; left > 0; --left) {
      const InlinedCall call{Place(), Name()};
      function.inlinees[call] = Function(call.callee, levels - 1);
    }
    return function;
  }

  std::mt19937_64 random_;
  ProfileTraits traits_;
  Count limit_;
};

constexpr std::array<ProfileTraits, 7> kLlvmKinds = {
    {{},
     {.context_sensitive = true},
     {.probe_based = true},
     {.context_sensitive = true, .probe_based = true},
     {.pre_inlined = true, .probe_based = true},
     {.md5_names = true},
     {.context_sensitive = true, .probe_based = true, .md5_names = true}}};
constexpr std::array kGcovVersions = {GcovVersion::kLegacy, GcovVersion::k1, GcovVersion::k2,
                                      GcovVersion::k3};

std::string Write(const SourceProfile& profile, const LlvmWriteOptions& options) {
  Diagnostics diagnostics;
  return SerializeLlvmProfile(profile, options, diagnostics);
}

SourceProfile Parse(std::string_view text) {
  SourceProfile profile;
  profile.traits = AddLlvmProfile(text, "in", 1, profile).traits;
  return profile;
}

TEST(RoundTrip, LlvmFormatsAreLossless) {
  for (const ProfileTraits& traits : kLlvmKinds) {
    RandomProfiles profiles(1, traits, kMaxCount);
    for (int round = 0; round < kRounds; ++round) {
      SourceProfile profile = profiles.Next();
      ASSERT_TRUE(Parse(Write(profile, {LlvmFormat::kText})) == profile)
          << SerializeLlvmText(profile);
      if (traits == ProfileTraits()) {
        ASSERT_TRUE(Parse(Write(profile, {LlvmFormat::kBinary})) == profile);
      }
      profile.symbol_list = {"cold", "main"};
      profile.traits.partial = round % 3 == 0;
      profile.traits.flow_sensitive = round % 5 == 0;
      const LlvmWriteOptions options{.format = LlvmFormat::kExtBinary,
                                     .compress = round % 2 == 0,
                                     .split_layout = round % 4 < 2 && !traits.context_sensitive};
      ASSERT_TRUE(Parse(Write(profile, options)) == profile) << SerializeLlvmText(profile);
    }
  }
}

TEST(RoundTrip, GcovVersionsAreLossless) {
  for (const GcovVersion version : kGcovVersions) {
    RandomProfiles profiles(2, {}, kMaxGcovCount);
    for (int round = 0; round < kRounds; ++round) {
      SourceProfile profile = profiles.Next();
      for (auto& [context, function] : profile.functions) {
        RecomputeTotals(function);
        if (version == GcovVersion::k3) function.timestamp = round;
      }
      ASSERT_TRUE(ReadGcov(SerializeGcov(profile, version), "in").profile == profile);
    }
  }
}

TEST(RoundTrip, FdataIsLossless) {
  RandomProfiles profiles(3, {}, kMaxBranchCount);
  for (int round = 0; round < kRounds; ++round) {
    const BranchProfile profile = ParseFdata(profiles.NextFdata(), "in");
    ASSERT_TRUE(ParseFdata(SerializeFdata(profile), "in") == profile);
  }
}

TEST(RoundTrip, EveryCutOfABinaryFileIsRefused) {
  const SourceProfile profile = RandomProfiles(4, {}, 1000).Next();
  for (const LlvmFormat format : {LlvmFormat::kBinary, LlvmFormat::kExtBinary}) {
    const std::string bytes = Write(profile, {format});
    for (size_t size = 9; size < bytes.size(); ++size) {
      ASSERT_TRUE(FailsWith("cut off", [&] { Parse(bytes.substr(0, size)); })) << size;
    }
  }
}

// Merges whole files, as profile_merger does.
class MergeTest : public testing::Test {
 protected:
  using Weighted = std::vector<std::pair<std::string, Count>>;

  std::string Merge(const Weighted& files, MergeOptions options = {}) {
    const ScratchDirectory scratch;
    std::vector<WeightedInput> inputs;
    for (const auto& [bytes, weight] : files) {
      inputs.push_back({scratch.Write(StrCat("in", inputs.size()), bytes), weight});
    }
    options.output = scratch.Path("out");
    Diagnostics diagnostics;
    MergeProfiles(inputs, options, diagnostics);
    messages_ = Join(diagnostics.lines(), "\n");
    return std::string(MappedFile(options.output).bytes());
  }

  void ExpectAlgebra(const std::function<std::string()>& next) {
    int clamped = 0;
    for (int round = 0; round < kMergeRounds; ++round) {
      const std::string a = next();
      const std::string b = next();
      const std::string c = next();
      const std::string sum = Merge({{a, 2}, {b, 1}, {c, 3}});
      clamped += messages_.find("overflow") != std::string::npos ? 1 : 0;
      ASSERT_EQ(Merge({{c, 3}, {a, 2}, {b, 1}}), sum);
      ASSERT_EQ(Merge({{Merge({{b, 1}, {a, 2}}), 1}, {c, 3}}), sum);
      ASSERT_EQ(Merge({{a, 2}, {Merge({{b, 1}, {c, 3}}), 1}}), sum);
      ASSERT_EQ(Merge({{a, 1}, {c, 1}, {b, 1}, {c, 2}, {a, 1}}, {.skip_bad_inputs = true}), sum);
      const Weighted many(13, {sum, 1});
      ASSERT_EQ(Merge(many, {.jobs = 3}), Merge({{sum, 13}}));
    }
    EXPECT_GT(clamped, 0);
  }

  std::string messages_;
};

TEST_F(MergeTest, LlvmIsCommutativeAndAssociative) {
  for (const ProfileTraits& traits : kLlvmKinds) {
    for (const LlvmFormat format : {LlvmFormat::kText, LlvmFormat::kExtBinary}) {
      RandomProfiles profiles(5, traits, kMaxCount);
      ExpectAlgebra([&] { return Write(profiles.Next(), {format}); });
    }
  }
}

TEST_F(MergeTest, GcovIsCommutativeAndAssociative) {
  for (const GcovVersion version : kGcovVersions) {
    RandomProfiles profiles(6, {}, kMaxGcovCount);
    uint64_t time = 0;
    ExpectAlgebra([&] {
      SourceProfile profile = profiles.Next();
      for (auto& [context, function] : profile.functions) function.timestamp = ++time % 5;
      profile.modules["a.c"].auxiliaries = {StrCat(time % 7, ".c")};
      return SerializeGcov(profile, version);
    });
  }
}

TEST_F(MergeTest, FdataIsCommutativeAndAssociative) {
  RandomProfiles profiles(7, {}, kMaxBranchCount);
  ExpectAlgebra([&] { return profiles.NextFdata(); });
}

TEST_F(MergeTest, CountersAreCommutativeAndAssociative) {
  std::mt19937_64 random(8);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  ExpectAlgebra([&] {
    std::string text = ":ir\n";
    for (const char* name : {"f", "g"}) {
      StrAppend(text, name, '\n', random() % 2, "\n2\n", random() % 100, '\n', random() / 2, '\n');
    }
    return text;
  });
}

TEST_F(MergeTest, NormalizingGivesEachInputAnEqualSay) {
  const std::string long_run = "f:1000:10\n 1: 1000 g:500\n";
  const std::string short_run = "g:10:1\n 1: 7\n 2: 3\n";
  EXPECT_EQ(Merge({{long_run, 1}, {short_run, 2}}, {.normalize = true}),
            "g:2000:200\n 1: 1400\n 2: 600\nf:1000:10\n 1: 1000 g:500\n");
  EXPECT_EQ(Merge({{"1 f 1 1 f 2 0 90\n", 1}, {"1 g 1 1 g 2 1 3\n", 1}}, {.normalize = true}),
            "1 f 1 1 f 2 0 90\n1 g 1 1 g 2 30 90\n");
}

TEST_F(MergeTest, TheHeaviestChecksumStaysInAnyOrder) {
  const std::string old = "f:17:0\n 1: 10\n 2: g:7\n  1: 7\n  !CFGChecksum: 1\n !CFGChecksum: 5\n";
  const std::string now = "f:15:0\n 1: 10\n 2: g:5\n  2: 5\n  !CFGChecksum: 2\n !CFGChecksum: 5\n";
  const std::string sum =
      "f:40:0\n 1: 30\n 2: g:10\n  2: 10\n  !CFGChecksum: 2\n !CFGChecksum: 5\n";
  EXPECT_EQ(Merge({{old, 1}, {now, 1}, {now, 1}}), sum);
  EXPECT_EQ(Merge({{now, 1}, {old, 1}, {now, 1}}), sum);
  EXPECT_NE(messages_.find("g: pseudo probe checksum mismatch"), std::string::npos);
  EXPECT_EQ(messages_.find("f: pseudo"), std::string::npos);
}

TEST_F(MergeTest, OlderGccGetsNoNamesThatWouldReplaceEachOther) {
  const std::string gcov = Merge({{"f:5:1\n 1: 5\nf.llvm.7:3:1\n 1: 3\n", 1}}, {.format = "gcov"});
  EXPECT_EQ(SerializeLlvmText(ReadGcov(gcov, "in").profile), "f:8:2\n 1: 8\n");
}

// An extbinary profile of a table of names and one section of counts.
std::string ExtBinary(char version, uint64_t name_flags, const std::string& names, uint64_t type,
                      uint64_t flags = 0) {
  const std::string counts = {7, 2, 9, 1, 4, 0, 9, 0, 0};  // The third name, with 9 on line 4.
  std::string file = StrCat("\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53", version);
  for (const uint64_t word :
       std::initializer_list<uint64_t>{2, 2, name_flags << 32, 82, names.size(), type, flags,
                                       82 + names.size(), counts.size()}) {
    AppendInteger(file, word);
  }
  return file + names + counts;
}

TEST(BinaryReader, ReadsNamesInThreeSpansAndRefusesWhatItDoesNotKnow) {
  std::string hashes;
  for (const uint64_t hash : {11, 22, 33}) AppendInteger(hashes, hash);
  const std::string plain = "\3" + hashes;
  EXPECT_EQ(SerializeLlvmText(Parse(ExtBinary(103, 3, plain, 32))), "33:9:7\n 4: 9\n");
  EXPECT_EQ(SerializeLlvmText(Parse(ExtBinary(104, 11, "\1\1\1" + hashes, 32))), "33:9:7\n 4: 9\n");
  for (const std::string& file :
       {ExtBinary(105, 3, plain, 32), ExtBinary(103, 19, plain, 32), ExtBinary(103, 3, plain, 33),
        ExtBinary(103, 3, plain, 32, 4), ExtBinary(103, 3, plain, 32, uint64_t{1} << 32),
        ExtBinary(103, 3, plain, 3, uint64_t{1} << 32)}) {
    EXPECT_TRUE(FailsWith("in: the sample profile has", [&] { Parse(file); }));
  }
}

TEST(TextReader, TakesFilesAsPeopleSaveThem) {
  const SourceProfile clean = Parse("f:30:1\n 1: 10 g:10\n 2: 20\n");
  EXPECT_TRUE(Parse("\xef\xbb\xbf# run 1\r\nf:30:1 \r\n\r\n 1: 10  g:10\r\n 2: 20\r\n") == clean);
  EXPECT_TRUE(Parse("f:30:1\n\t1:10 g:10\n    2: 20") == clean);
}

TEST(TextReader, RefusesWhatItCouldMisread) {
  EXPECT_TRUE(FailsWith("in:3: expected", [] { Parse("f:30:1\n 1: 10\n 2:"); }));
  EXPECT_TRUE(FailsWith("in:2: expected", [] { Parse("f:30:1\n 1: 30g:3:1\n 1: 3\n"); }));
  EXPECT_TRUE(FailsWith("in:2: expected", [] { Parse("f:1:1\n 1: 18446744073709551616\n"); }));
  EXPECT_TRUE(FailsWith("above 65535", [] { Parse("f:1:1\n 65536: 1\n"); }));
}

TEST(TextWriter, RefusesNamesThatWouldReadAsSomethingElse) {
  const auto refused = [](const SourceProfile& profile) {
    return FailsWith("cannot hold", [&] { SerializeLlvmText(profile); });
  };
  SourceProfile target;
  target.functions[{"f"}].body[{1}].call_targets["g:9 h"] = 1;
  EXPECT_TRUE(refused(target));
  SourceProfile inlinee;
  inlinee.functions[{"f"}].inlinees[{{1}, "9 g"}].total = 1;
  EXPECT_TRUE(refused(inlinee));
  SourceProfile context{.traits = {.context_sensitive = true}};
  context.functions[{"g:1 @ f"}].total = 1;
  EXPECT_TRUE(refused(context));
}

TEST(Demangle, SpellsRustsLegacyNamesAsInTheSource) {
  EXPECT_EQ(
      Demangle("_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE"),
      "core::ptr::drop_in_place<alloc::string::String>");
  EXPECT_EQ(Demangle("_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.7/1"),
            "app::main::{{closure}}.llvm.7/1");
  EXPECT_EQ(Demangle("_ZN3app8caf$ue9$17h0123456789abcdefE"), "app::caf\xc3\xa9");
  EXPECT_EQ(Demangle("_ZN3app17h0123456789abcdefEv"), "app::h0123456789abcdef()");
}

TEST(Trim, DeepInlineesBecomeCalls) {
  SourceProfile profile =
      Parse("f:100:1\n 1: 10\n 2: g:90\n  1: 20\n  3: h:70\n   0: 30\n   1: 40\nh:5:2\n 1: 5\n");
  LimitInlineDepth(profile, 1);
  EXPECT_EQ(SerializeLlvmText(profile),
            "h:75:32\n 0: 30\n 1: 45\nf:60:1\n 1: 10\n 2: g:50\n  1: 20\n  3: 30 h:30\n");
}

TEST(Trim, KeepsTheHottestOfEachLocation) {
  SourceProfile profile =
      Parse("f:30:1\n 1: 9 a:2 b:5 c:2\n 2: g:21\n  1: a:4\n  1: b:16\n  2: c:1\n");
  LimitCallTargets(profile, 2);
  LimitInlineesPerLocation(profile, 1);
  EXPECT_EQ(SerializeLlvmText(profile), "f:26:1\n 1: 9 b:5 a:2\n 2: g:17\n  1: b:16\n  2: c:1\n");
}

TEST(WeightedInputs, ANameMayHoldAColonOrAComma) {
  const ScratchDirectory scratch;
  const std::string timed = scratch.Write("run-12:30", "");
  const std::string plain = scratch.Write("a,b", "");
  EXPECT_EQ(ParseInputArgument(timed), WeightedInput({timed, 1}));
  EXPECT_EQ(ParseInputArgument(timed + ":4"), WeightedInput({timed, 4}));
  EXPECT_EQ(ParseInputList(StrCat("# runs\r\n 3, ", plain, "\r\n\r\n", plain, "\n\"", timed, '"'),
                           "list"),
            std::vector<WeightedInput>({{plain, 3}, {plain, 1}, {timed, 1}}));
  for (const char* weight : {":0", ":-1", ":1.5", ":x", ":", ":18446744073709551616"}) {
    EXPECT_TRUE(FailsWith("the weight", [&] { ParseInputArgument(plain + weight); })) << weight;
  }
}

TEST(Overlap, SumsTheSmallerShares) {
  Diagnostics diagnostics;
  const Comparison comparison = CompareProfiles(
      {.profile = Parse("f:80:0\n 1: 40\n 2: 40\ng:20:0\n 1: 20\n")},
      {.profile = Parse("f:5:0\n 1: 5\ng:4:0\n 1: 4\nh:1:0\n 1: 1\n")}, false, diagnostics);
  EXPECT_DOUBLE_EQ(comparison.function_overlap, 0.5 + 0.2);
  EXPECT_DOUBLE_EQ(*comparison.location_overlap, 0.4 + 0.2);
  EXPECT_EQ(comparison.functions[0].name, "f");
  EXPECT_EQ(comparison.functions[2].name, "h");
}

TEST(Names, DemanglingKeepsWhatSurroundsTheName) {
  EXPECT_EQ(Demangle("_ZN1a1bEi"), "a::b(int)");
  EXPECT_EQ(Demangle("_GLOBAL__sub_I__Z1fv"), "_GLOBAL__sub_I_f()");
  EXPECT_EQ(Demangle("_Z1fIiENSt9enable_ifIXsrSt7is_sameIT_iE5valueEvE4typeES2_"),
            "std::enable_if<std::is_same<int, int>::value, void>::type f<int>(int)");
  EXPECT_EQ(Demangle("x.cc;_ZL1fv"), "x.cc;f()");
  EXPECT_EQ(Demangle("_Z1fv.part.0/1"), "f().part.0/1");
  EXPECT_EQ(Demangle("_ZL1fv.__uniq.301367686987"), "f()");
  EXPECT_EQ(Demangle("i"), "i");
}

}  // namespace
}  // namespace fdo
