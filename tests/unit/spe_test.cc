#include <gtest/gtest.h>

#include "perf/open_recording.h"
#include "perf/spe_advice.h"
#include "perf/spe_packets.h"
#include "perf/spe_recording.h"
#include "tests/reshape/synthetic_perf.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

std::string SpePacket(uint8_t header, uint64_t payload) {
  std::string bytes(1, static_cast<char>(header));
  AppendInteger(bytes, payload);
  return bytes.substr(0, 1 + (1 << (header >> 4 & 3)));
}

// A retired branch; `more` goes before its end.
std::string SpeBranch(uint64_t address, const std::string& more = "") {
  return SpePacket(0xb0, address) + SpePacket(0x4a, 0) + SpePacket(0x52, 2) + more + '\1';
}

TEST(SpePacketsTest, ReadsEachField) {
  const std::string bytes =
      std::string(11, '\0') + SpePacket(0xb0, 0xc0ff800012345678) + SpePacket(0x64, 77) +
      SpePacket(0x4a, 0x19) + SpePacket(0x62, 0xc2) + SpePacket(0xb1, 0x8000000000401000) + '\x20' +
      SpePacket(0xb4, 0x400ff0) + '\x21' + SpePacket(0xb0, 0xbad) + SpePacket(0x71, 999);
  SpeDecoder decoder(bytes);
  SpeRecord record;
  ASSERT_TRUE(decoder.Next(record));
  EXPECT_EQ(record.address, 0xffff800012345678);
  EXPECT_EQ(record.target, 0x401000U);
  EXPECT_EQ(record.previous_target, 0x400ff0U);
  EXPECT_EQ(record.thread, 77U);
  EXPECT_EQ(record.ticks, 999U);
  EXPECT_TRUE(record.is_branch && record.retired && record.not_taken && record.mispredicted);
  EXPECT_FALSE(decoder.Next(record));
  EXPECT_EQ(decoder.cut_records() + decoder.unknown_packets() + decoder.from_record().size(), 0U);
}

TEST(SpePacketsTest, SkipsWhatIsCutOrUnknown) {
  const std::string bytes = SpePacket(0xb0, 1) + SpePacket(0xb1, 2) +
                            SpeBranch(4, SpePacket(0xf5, 0x01b0)) + SpePacket(0xb1, 3) + '\1' +
                            SpeBranch(8) + SpeBranch(12).substr(0, 5);
  SpeDecoder decoder(bytes);
  std::vector<std::pair<uint64_t, uint64_t>> read;
  for (SpeRecord record; decoder.Next(record);) read.emplace_back(record.address, record.target);
  EXPECT_EQ(read, (decltype(read){{4, 0}, {8, 0}}));
  EXPECT_EQ(decoder.cut_records(), 2U);
  EXPECT_EQ(decoder.unknown_packets(), 1U);
  EXPECT_EQ(decoder.from_record().size(), 5U);
}

// More shapes than the decoder remembers, some of one size, and each of them many times.
TEST(SpePacketsTest, ReadsRecordsOfRecurringShapes) {
  constexpr uint64_t kRecords = 600;
  std::string bytes;
  for (uint64_t i = 0; i < kRecords; ++i) {
    const std::string padding(i / 50 % 6, '\0');
    bytes += SpeBranch(4 * i, padding + SpePacket(i % 2 == 0 ? 0xb1 : 0xb4, i + 1));
  }
  SpeDecoder decoder(bytes);
  SpeRecord record;
  for (uint64_t i = 0; i < kRecords; ++i) {
    ASSERT_TRUE(decoder.Next(record));
    EXPECT_EQ(record.address, 4 * i);
    EXPECT_EQ(record.target, i % 2 == 0 ? i + 1 : 0);
    EXPECT_EQ(record.previous_target, i % 2 == 0 ? 0 : i + 1);
  }
  EXPECT_FALSE(decoder.Next(record));
}

class SpePlacingTest : public testing::Test {
 protected:
  SpePlacingTest() {
    file_.events[0].fields = 0;
    file_.records.push_back(file_.Record(70, 0, file_.Words({4, 0, 1})));
  }

  // Of a CPU's buffer, with no timestamps.
  void AddTrace(std::string trace) {
    trace.resize((trace.size() + 7) / 8 * 8);
    file_.records.push_back(
        file_.Record(71, 0, file_.Words({trace.size(), 0, 0}) + file_.HalfWords({0, 10, 0, 0})) +
        trace);
  }

  // The file that each visited record ran in.
  std::vector<std::string> Files() {
    file_.Write(scratch_.Path("spe.data"));
    Diagnostics diagnostics;
    const auto recording = OpenRecording(MappedFile(scratch_.Path("spe.data")), 1, diagnostics);
    const RecordingIndex& index = recording->index();
    std::vector<std::string> files;
    tally_ = recording->spe_trace()->Decode([&](const RawSample& sample, int) {
      std::string& file = files.emplace_back();
      for (const ProcessChange& change : index.changes) {
        if (change.pid != sample.pid || change.time > sample.time) continue;
        if (change.kind != ProcessChange::Kind::kMap) file.clear();
        if (sample.ip - change.start < change.length) file = index.objects[change.object].path;
      }
    });
    return files;
  }

  ScratchDirectory scratch_;
  SyntheticPerf file_;
  SpeTally tally_;
};

TEST_F(SpePlacingTest, GoesByTheAddressOnlyWhereAllProcessesAgree) {
  file_.Map(10, {0x1000, 0x2000, 0, "/first"});
  file_.Map(20, {0x2000, 0x2000, 0, "/second"});
  file_.Map(30, {0x3000, 0x1000, 0x1000, "/second"});
  AddTrace(SpeBranch(0x1800) + SpeBranch(0x2800) + SpeBranch(0x3800));
  EXPECT_EQ(Files(), (std::vector<std::string>{"/first", "/second"}));
  EXPECT_EQ(tally_.unplaced, 1U);
}

TEST_F(SpePlacingTest, FindsWhatRanBeforeAnExec) {
  file_.Map(10, {0x1000, 0x2000, 0, "/before"});
  file_.Exec(10);
  file_.Map(10, {0x2000, 0x2000, 0, "/after"});
  AddTrace(SpeBranch(0x1800) + SpeBranch(0x2800) + SpeBranch(0x3800));
  EXPECT_EQ(Files(), (std::vector<std::string>{"/before", "/after"}));
  EXPECT_EQ(tally_.unplaced, 1U);
}

TEST_F(SpePlacingTest, DropsThreadsThatPerfDidNotSee) {
  file_.Map(10, {0x1000, 0x2000, 0, "/app"});
  AddTrace(SpeBranch(0x1800, SpePacket(0x65, 10)) + SpeBranch(0x1800, SpePacket(0x65, 11)));
  EXPECT_EQ(Files(), std::vector<std::string>{"/app"});
  EXPECT_EQ(tally_.of_unknown_threads, 1U);
}

TEST_F(SpePlacingTest, ReadsAPipeAndCountsLostData) {
  file_.pipe = true;
  file_.Map(10, {0x1000, 0x2000, 0, "/app"});
  file_.records.push_back(file_.Record(PERF_RECORD_AUX, 0, file_.Words({0, 16, 1})));
  AddTrace(SpeBranch(0x1800));
  EXPECT_EQ(Files(), std::vector<std::string>{"/app"});
  EXPECT_EQ(DescribeSkipped(tally_), "1 buffer cut short");
}

TEST(SpeAdviceTest, WarnsOfFiltersThatSkew) {
  EXPECT_TRUE(SpeWarnings({.config = uint64_t{7} << 32, .config1 = 2}, {}).empty());
  EXPECT_EQ(SpeWarnings({.config = uint64_t{6} << 32}, {}).size(), 1U);
  EXPECT_EQ(SpeWarnings({.config1 = 0x80}, {}).size(), 1U);
  EXPECT_EQ(SpeWarnings({.config2 = 50}, {}).size(), 1U);
}

}  // namespace
}  // namespace fdo
