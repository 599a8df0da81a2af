// Seeded property tests of reading and counting. The binary is this program.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "model/counting_policy.h"
#include "perf/address_maps.h"
#include "perf/open_recording.h"
#include "perf/stack_vectors.h"
#include "sample_reader.h"
#include "samples/count_table.h"
#include "tests/reshape/synthetic_perf.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

using Pairs = std::map<std::pair<ElfAddress, ElfAddress>, Count>;

class RandomRun : public testing::TestWithParam<int> {
 protected:
  static constexpr uint32_t kPid = 9;
  static constexpr uint64_t kLoadAddress = 0x7f1200000000;

  // Writes random stacks, and counts their ranges and branches in the plainest way.
  std::string Record(size_t samples) {
    const ElfFile& elf = binaries_[0].elf();
    const ElfSegment code = *std::ranges::find_if(elf.segments(), &ElfSegment::executable);
    perf_.Map(kPid, {kLoadAddress + code.addresses.begin, code.addresses.size(), code.offset,
                     "/app", elf.build_id()});
    const auto address = [&] { return code.addresses.begin + 1 + random_() % 50 * 7; };
    for (size_t i = 0; i < samples; ++i) {
      SyntheticSample sample{kLoadAddress + address()};
      ElfAddress newer_source = 0;
      for (size_t depth = random_() % 33; depth > 0; --depth) {
        const ElfAddress from = address();
        const ElfAddress to = address();
        if (from == newer_source) continue;  // It could pass for a repeated newest entry.
        sample.branches.push_back({kLoadAddress + from, kLoadAddress + to, random_() % 2});
        ++branches_[{from, to}];
        if (newer_source != 0) ++ranges_[{to, newer_source}];
        newer_source = from;
      }
      perf_.Sample(kPid, sample);
    }
    std::ranges::shuffle(perf_.records, random_);
    perf_.Write(scratch_.Path("perf.data"));
    return scratch_.Path("perf.data");
  }

  SampleCounts Read(const std::string& path, int jobs) {
    Diagnostics diagnostics;
    return ReadSamples(binaries_, {.paths = {path}, .profiled_binary_name = "app", .jobs = jobs},
                       diagnostics)[0];
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  std::vector<Binary> binaries_ = OpenBinaries({.paths = {"/proc/self/exe"}});
  ScratchDirectory scratch_;
  SyntheticPerf perf_;
  Pairs ranges_;
  Pairs branches_;
};

TEST_P(RandomRun, IsCountedExactlyByAnyNumberOfWorkers) {
  perf_.order = GetParam() % 2 == 0 ? std::endian::little : std::endian::big;
  perf_.compressed_type = GetParam() == 3 ? 81 : 0;
  const std::string path = Record(GetParam() == 0 ? 25000 : 500);
  for (const int jobs : {1, 5}) {
    const SampleCounts counts = Read(path, jobs);
    Pairs ranges;
    Pairs branches;
    for (const RangeCount& range : counts.ranges) ranges[{range.first, range.last}] = range.count;
    for (const BranchCount& one : counts.branches) branches[{one.from, one.to}] = one.count;
    EXPECT_EQ(ranges, ranges_);
    EXPECT_EQ(branches, branches_);
  }
}

// Megabytes of samples come first, so the pass that indexes the file takes the binary to be mapped.
TEST_P(RandomRun, HeedsAnExecThatIsWrittenLast) {
  perf_.compressed_type = GetParam() % 2 == 0 ? 0 : 81;
  const ElfFile& elf = binaries_[0].elf();
  const ElfSegment code = *std::ranges::find_if(elf.segments(), &ElfSegment::executable);
  const uint64_t start = kLoadAddress + code.addresses.begin;
  perf_.Map(kPid, {start, code.addresses.size(), code.offset, "/app", elf.build_id()});
  const SyntheticSample sample{start, std::vector<RawBranch>(32, {start + 9, start + 1, 0})};
  const size_t before_exec = 1 + random_() % 1000;
  for (size_t i = 0; i < before_exec; ++i) perf_.Sample(kPid, sample);
  perf_.Exec(kPid);
  const size_t exec = perf_.records.size() - 1;
  for (size_t i = 0; i < 2000; ++i) perf_.Sample(kPid, sample);
  std::swap(perf_.records[exec], perf_.records.back());
  perf_.Write(scratch_.Path("perf.data"));
  EXPECT_EQ(Read(scratch_.Path("perf.data"), 2).branches.at(0).count, 32 * before_exec);
}

TEST_P(RandomRun, SurvivesTheTextFormat) {
  const SampleCounts counts = Read(Record(200), 1);
  const std::string text = SerializeTextSamples(counts, {1, 2}, binaries_[0].elf());
  EXPECT_EQ(Read(scratch_.Write("samples", text), 1), counts);
}

TEST_P(RandomRun, CutOffAnywhereGivesNoMoreThanTheWhole) {
  const std::string path = Record(20);
  const std::string whole(MappedFile(path).bytes());
  int readable = 0;
  for (size_t size = random_() % 64; size < whole.size(); size += 1 + random_() % 200) {
    try {
      for (const BranchCount& one :
           Read(scratch_.Write("cut", whole.substr(0, size)), 2).branches) {
        EXPECT_LE(one.count, (branches_[{one.from, one.to}]));
      }
      ++readable;
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find("cut"), std::string_view::npos) << error.what();
    }
  }
  EXPECT_GT(readable, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomRun, testing::Range(0, 4));

// Each recording has one loop of its own, so a loop's count shows that recording's weight.
class SeveralRecordings : public testing::Test {
 protected:
  struct Way {
    size_t samples;
    uint64_t period;
    size_t depth = 32;
    SyntheticEvent event = {};
  };

  std::string Record(const Way& way) {
    const ElfFile& elf = binaries_[0].elf();
    const ElfSegment code = *std::ranges::find_if(elf.segments(), &ElfSegment::executable);
    const uint64_t loop = code.addresses.begin + 16 * ++files_;
    SyntheticPerf perf;
    perf.events = {way.event};
    perf.Map(1, {code.addresses.begin, code.addresses.size(), code.offset, "/app", elf.build_id()});
    for (size_t i = 0; i < way.samples; ++i) {
      perf.Sample(1, {loop, std::vector<RawBranch>(way.depth, {loop + 8, loop, 0}), way.period});
    }
    perf.Write(scratch_.Path(StrCat(files_)));
    return scratch_.Path(StrCat(files_));
  }

  ReadOptions Options(const std::vector<std::string>& paths) const {
    return {.paths = paths, .profiled_binary_name = "app"};
  }

  // As sample_merger does.
  std::string Reduce(const std::vector<std::string>& paths) {
    SampleReader reader(binaries_, Options(paths), diagnostics_);
    reader.ReadAll();
    SampleWeights weights;
    const SampleCounts counts = reader.Finish(weights)[0];
    return scratch_.Write(StrCat(++files_),
                          SerializeTextSamples(counts, {}, binaries_[0].elf(), weights));
  }

  std::vector<Count> Loops(const std::vector<std::string>& paths) {
    const SampleCounts counts = ReadSamples(binaries_, Options(paths), diagnostics_)[0];
    std::vector<Count> loops;
    loops.reserve(counts.branches.size() + counts.hits.size());
    for (const BranchCount& branch : counts.branches) loops.push_back(branch.count);
    for (const HitCount& hit : counts.hits) loops.push_back(hit.count);
    return loops;
  }

  using Counts = std::vector<Count>;
  std::vector<Binary> binaries_ = OpenBinaries({.paths = {"/proc/self/exe"}});
  ScratchDirectory scratch_;
  Diagnostics diagnostics_;
  int files_ = 0;
};

TEST_F(SeveralRecordings, KeepTheirCountsAloneAndAtOnePeriod) {
  const std::string first = Record({100, 500009});
  EXPECT_EQ(Loops({first}), Counts{3200});
  EXPECT_EQ(Loops({Reduce({first}), Record({7, 500009})}), (Counts{3200, 224}));
}

TEST_F(SeveralRecordings, WeighAsTheirPeriodsInAnyGrouping) {
  const std::string a = Record({100, 64000});
  const std::string b = Record({100, 96000});
  const std::string c = Record({100, 160000});
  const Counts expected = {9600 * 2 / 10, 9600 * 3 / 10, 9600 * 5 / 10};
  EXPECT_EQ(Loops({a, b, c}), expected);
  EXPECT_EQ(Loops({Reduce({c, a}), b}), expected);
  EXPECT_EQ(Loops({Reduce({Reduce({b}), Reduce({Reduce({a}), c})})}), expected);
}

TEST_F(SeveralRecordings, WeighAlikeOnIntelAndAmdAtAnyDepth) {
  const SyntheticEvent intel{"br_inst_retired.near_taken:uppp", PERF_TYPE_RAW, 0x20c4};
  const SyntheticEvent amd{"cpu/event=0xc4/u", PERF_TYPE_RAW, 0xc4};
  const Counts loops = Loops({Record({100, 64000, 32, intel}), Record({100, 64000, 16, amd})});
  EXPECT_NEAR(loops.at(0), loops.at(1), 1);
}

TEST_F(SeveralRecordings, WeighPlainSamplesByPeriodOrFrequency) {
  const std::string dense = Record({300, 1000, 0, {.fields = 0}});
  const std::string thin = Record({100, 9000, 0, {.fields = 0}});
  EXPECT_EQ(Loops({dense, Reduce({thin})}), (Counts{100, 300}));
  const Counts loops = Loops({dense, Record({60, 5000, 0, {.fields = 0, .frequency_mode = true}})});
  EXPECT_EQ(loops.at(0), loops.at(1));
}

// A running total that an earlier release began still weighs what is added to it.
TEST_F(SeveralRecordings, OfUnknownPeriodKeepTheirCounts) {
  const std::string total = Reduce({Record({100, 1}), Record({100, 32000})});
  EXPECT_EQ(Loops({total}), (Counts{3200, 3200}));
  EXPECT_EQ(Loops({total, Record({100, 4 * 32000})}), (Counts{1600, 1600, 6400}));
}

TEST(WeightedSum, TakesATimeToHoldBranchesAtTheSpeedOfTheOthers) {
  const auto loop = [](ElfAddress address) {
    return std::vector{SampleCounts{.branches = {{address + 8, address, 1000}}}};
  };
  WeightedSum<SampleCounts> sum(1);
  sum.Add({loop(16), {kBranchUnit, 600, 0, 600'000, 300'000}});
  sum.Add({loop(32), {kTimeUnit, 900}});
  EXPECT_EQ(sum.units().size(), 1U);
  Weighted<SampleCounts> result = sum.Take();
  result.Rescale();
  EXPECT_EQ(result.counts[0].branches.at(0).count, 500U);
  EXPECT_EQ(result.counts[0].branches.at(1).count, 1500U);
}

class RandomMaps : public testing::TestWithParam<int> {};

TEST_P(RandomMaps, KeepEveryVersionAsAPlainArrayWould) {
  using Plain = std::array<std::optional<uint64_t>, 64>;
  std::mt19937_64 random(GetParam());
  AddressMaps maps;
  std::vector<std::pair<AddressMaps::Version, Plain>> versions(1);
  while (versions.size() < 500) {
    auto [map, plain] =
        versions[versions.size() - 1 - random() % std::min<size_t>(3, versions.size())];
    for (uint64_t changes = 1 + random() % 3; changes > 0; --changes) {
      const uint64_t begin = random() % 56;
      const AddressRange range{begin, begin + random() % 9};
      const auto value = random() % 4 == 0 ? std::nullopt : std::optional(random() % 3);
      map = maps.Assign(map, range, value);
      std::fill(plain.begin() + range.begin, plain.begin() + range.end, value);
    }
    maps.Seal();
    versions.emplace_back(map, plain);
  }
  for (const auto& [map, plain] : versions) {
    size_t pieces = 0;
    uint64_t longest = 0;
    for (uint64_t address = 0, run = 0; address < plain.size(); ++address) {
      const AddressMaps::Piece* piece = maps.Find(map, address);
      ASSERT_EQ(piece == nullptr ? std::nullopt : std::optional(piece->value), plain[address]);
      if (piece == nullptr) continue;
      run = address > 0 && plain[address - 1] == plain[address] ? run + 1 : 1;
      pieces += run == 1 ? 1 : 0;
      longest = std::max(longest, run);
    }
    EXPECT_EQ(maps.Size(map), pieces);
    EXPECT_EQ(maps.Largest(map).range.size(), longest);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomMaps, testing::Range(0, 2));

TEST(DeferredChains, JoinTheirSamplesInEitherByteOrder) {
  constexpr uint64_t kCookieFollows = -640;
  constexpr uint64_t kInKernel = 0xffffffff81000000;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    SyntheticPerf perf;
    perf.order = order;
    perf.events[0].fields = PERF_SAMPLE_CALLCHAIN;
    // Two samples share a cookie, and the chain of a third never comes.
    for (const uint64_t cookie : {7, 7, 8, 5}) {
      perf.Sample(1, {.ip = kInKernel, .call_chain = {kInKernel, kCookieFollows, cookie}});
    }
    perf.records.push_back(perf.Record(22, 0, perf.Words({7, 2, 0x1000, 0x2000})));
    perf.records.push_back(perf.Record(22, 0, perf.Words({5, 1, 0x3000})));
    const ScratchDirectory scratch;
    perf.Write(scratch.Path("perf.data"));
    Diagnostics diagnostics;
    std::vector<std::vector<uint64_t>> chains;
    OpenRecording(MappedFile(scratch.Path("perf.data")), 1, diagnostics)
        ->ForEachSample([&](const RawSample& sample, int) {
          chains.emplace_back();
          for (size_t i = 1; i < sample.frame_count(); ++i)
            chains.back().push_back(sample.frame(i));
        });
    EXPECT_EQ(chains, (std::vector<std::vector<uint64_t>>{{kInKernel, 0x1000, 0x2000},
                                                          {kInKernel, 0x1000, 0x2000},
                                                          {kInKernel},
                                                          {kInKernel, 0x3000}}));
  }
}

#ifdef __x86_64__
TEST(StackVectors, CountTheTracesThatAPlainLoopFinds) {
  constexpr CodeWindow kWindow{0x7f00fffffff0, 40, 1000};
  std::mt19937_64 random(1);
  const auto address = [&]() -> std::pair<RuntimeAddress, CodeOffset> {
    const uint64_t offset = random() % 41;
    if (random() % 9 == 0) return {kWindow.start + (uint64_t{1} << 32), kOutside};
    if (random() % 9 == 0) return {kWindow.start | uint64_t{1} << 63, kOutsideInKernel};
    return {kWindow.start + offset, offset < kWindow.size ? kWindow.code + offset : kOutside};
  };
  std::map<std::tuple<CodeOffset, CodeOffset, CodeOffset, bool>, Count> expected;
  TraceCounts traces;
  for (int sample = 0; sample < 2000; ++sample) {
    const bool is_counted = sample % 5 != 0 && __builtin_cpu_supports("avx2");
    std::string stack;
    CodeOffset range_end = kOutside;
    for (size_t left = 8 + 4 * (random() % 7); left > 0; --left) {
      const auto [from, from_code] = address();
      const auto [to, to_code] = address();
      const uint64_t speculation = sample % 5 == 0 && left == 3 ? RawBranch::kWrongPath : 3;
      const uint64_t flags = random() % 4 | speculation << RawBranch::kSpeculationShift;
      RawBranch{from, to, flags}.AppendTo(stack);
      if (is_counted) ++expected[{from_code, to_code, range_end, flags % 2 != 0}];
      range_end = from_code;
    }
    ASSERT_EQ(CountStackWithVectors(stack, kWindow, traces).value_or(false), is_counted);
  }
  decltype(expected) found;
  traces.ForEach([&](const Trace& trace, Count count) {
    found[{trace.branch.from, trace.branch.to, trace.range_end, trace.branch.mispredicted}] +=
        count;
  });
  EXPECT_EQ(found, expected);
}
#endif

TEST(CountTable, KeepsCountsPastThirtyTwoBitsAndSaturates) {
  CountTable table;
  for (int i = 0; i < 3; ++i) table.Add({1, 2}, 0xffffffff);
  table.Add({3, 4}, kMaxCount);
  table.Add({3, 4}, 5);
  std::map<uint64_t, Count> sums;
  table.ForEach([&](CountTable::Key key, Count count) { AddTo(sums[key.wide], count); });
  EXPECT_EQ(sums, (std::map<uint64_t, Count>{{1, 3 * Count{0xffffffff}}, {3, kMaxCount}}));
}

// The values are from clang's line tables.
TEST(LlvmCountingPolicy, UnpacksBaseAndDuplicationFactor) {
  const auto unpack = [](uint32_t bits, bool flow_sensitive) {
    const DiscriminatorFields fields = LlvmCountingPolicy(flow_sensitive).position({}, bits);
    return std::pair(fields.key, fields.multiplier);
  };
  EXPECT_EQ(unpack(2, false), std::pair(1U, 1U));
  EXPECT_EQ(unpack(33, false), std::pair(0U, 8U));
  EXPECT_EQ(unpack(2050, false), std::pair(1U, 8U));
  EXPECT_EQ(unpack(2050, true), std::pair(2050U, 1U));
}

}  // namespace
}  // namespace fdo
