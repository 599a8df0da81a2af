// Seeded property tests of reading and counting. The binary is this program.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "model/counting_policy.h"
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
