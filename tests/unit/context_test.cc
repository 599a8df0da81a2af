#include <elf.h>
#include <gtest/gtest.h>

#include <mutex>

#include "context/density.h"
#include "perf/open_recording.h"
#include "perf/perf_script.h"
#include "samples/context_tree.h"
#include "symbolize/pseudo_probes.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

using Lines = std::vector<std::string>;

class PerfScriptTest : public testing::Test {
 protected:
  // Each sample as "EVENT PID xREPEATS IP [FRAMES] FROM>TO...", in the order of the file.
  Lines Read(std::string_view text, int jobs = 1) {
    recording_ = OpenRecording(MappedFile(directory_.Write("script", text)), jobs, diagnostics_);
    std::mutex mutex;
    std::multimap<uint64_t, std::string> samples;
    recording_->ForEachSample([&](const RawSample& sample, int) {
      std::string line = StrCat(index().events[sample.event].name, ' ',
                                sample.pid == kUnknownPid ? "?" : StrCat(sample.pid), " x",
                                sample.repeats, ' ', Hex(sample.ip));
      for (size_t i = 0; i < sample.frame_count(); ++i)
        StrAppend(line, " [", Hex(sample.frame(i)), ']');
      for (size_t i = 0; i < sample.branch_count(); ++i) {
        const RawBranch branch = sample.branch(i);
        StrAppend(line, ' ', Hex(branch.from), '>', Hex(branch.to),
                  branch.mispredicted() ? "M" : "", branch.wrong_path() ? "W" : "");
      }
      const std::lock_guard lock(mutex);
      samples.emplace(sample.time, Trim(line));
    });
    Lines lines;
    for (const auto& [time, line] : samples) lines.push_back(line);
    return lines;
  }

  const RecordingIndex& index() const { return recording_->index(); }

 private:
  ScratchDirectory directory_;
  Diagnostics diagnostics_;
  std::unique_ptr<Recording> recording_;
};

constexpr std::string_view kMapping =
    "PERF_RECORD_MMAP2 7/7: [0x400000(0x9000) @ 0 08:01 1 1]: r-xp /bin/my app\n";

TEST_F(PerfScriptTest, ReadsAddressesOfEveryLength) {
  std::string text = " 401000";
  std::string expected = "? x1 401000";
  for (uint64_t address = 0xfedcba9876543210; address != 0; address >>= 4) {
    StrAppend(text, " 0x", Hex(address), "/0x", Hex(~address), "/M/-/-/12/COND/- ");
    StrAppend(expected, ' ', Hex(address), '>', Hex(~address), 'M');
  }
  EXPECT_EQ(Read(text), Lines{expected});
  EXPECT_EQ(Read("0x1/0x2 0xA/0xB/P/-/-/0/COND/SPEC_WRONG_PATH 3/0x4/P"),
            Lines{"? x1 2 1>2 a>bW 3>4"});
}

TEST_F(PerfScriptTest, TellsColumnsApart) {
  EXPECT_EQ(Read(StrCat(kMapping,
                        "my app 7 [000] 1.0: PERF_RECORD_FORK(7:8):(7:7)\n"
                        "   Web Content 2     8 [001] 2.5:     100 cycles:u:            401000 "
                        "add (/bin/my app)\n"
                        "              dd     7           401001 0x1(/a b)/0x2(/c (deleted))/P/\n"
                        "    9/9   3.5: branches:           401002 f(int, int) (/x) 0x3/0x4/\n"
                        "            401003\n")),
            (Lines{"cycles:u 7 x1 401000", "7 x1 401001 1>2", "branches ? x1 401002 3>4",
                   "? x1 401003"}));
  EXPECT_EQ(index().objects[0].path, "/bin/my app");
  EXPECT_TRUE(index().defects.empty());
}

TEST_F(PerfScriptTest, JoinsFramesAndRepeats) {
  EXPECT_EQ(Read(StrCat(kMapping,
                        "12\n\t          401000\n\t    7f0000000001\n 0x1/0x401000/\n"
                        "; a sample with no branches\n\n\t          401001\n\n\n"
                        "    7 \n\t401002 f (inlined)\n\t401002 g (/x)\n 0x2/0x401002")),
            (Lines{"? x12 401000 [401000] [7f0000000001] 1>401000", "? x1 401001 [401001]",
                   "7 x1 401002 [401002] 2>401002"}));
}

TEST_F(PerfScriptTest, ReadsKernelMappingsAndBuildIds) {
  Read(
      "PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x10) @ 0xffffffff81000000]: x "
      "[kernel.kallsyms]_text\n"
      "PERF_RECORD_MMAP2 7/8: [0x1000(0x10) @ 0x2000 <AB01>]: r-xp /a\n"
      "PERF_RECORD_MMAP2 7/8: [0x3000(0x10) @ 0 <AB01>]: rw-p /a\n");
  ASSERT_EQ(index().changes.size(), 2U);
  EXPECT_EQ(index().changes[0].pid, kKernelPid);
  EXPECT_TRUE(index().objects[0].in_kernel);
  EXPECT_EQ(index().changes[1].offset, 0x2000U);
  EXPECT_EQ(index().objects[1].build_ids, Lines{"ab01"});
}

TEST_F(PerfScriptTest, ChunksSplitNoSample) {
  for (const std::string_view ending : {" 0x1/0x401000/P/-/-/0/\n", "\n"}) {
    std::string text;
    constexpr size_t kSamples = 100000;
    for (size_t i = 0; i < kSamples; ++i) {
      StrAppend(text, "2\n\t          401000\n\t          402000\n\t          403000\n", ending);
    }
    const Lines samples = Read(text, 3);
    EXPECT_TRUE(samples[0].starts_with("? x2 401000 [401000] [402000] [403000]"));
    EXPECT_EQ(static_cast<size_t>(std::ranges::count(samples, samples[0])), kSamples);
    EXPECT_EQ(samples.size(), kSamples);
  }
}

TEST_F(PerfScriptTest, ReportsWhatItCannotRead) {
  EXPECT_EQ(Read("0x1/0x2/ 0x3/0xg/\nWarning: it is not a sample\n0x5/0x6/\n"),
            Lines{"? x1 6 5>6"});
  EXPECT_EQ(index().samples, 2U);
  ASSERT_EQ(index().defects.size(), 1U);
  EXPECT_NE(index().defects[0].find("from line 2"), std::string::npos);
  EXPECT_TRUE(FailsWith("script:2: cannot read the record",
                        [&] { Read("0x1/0x2/\nPERF_RECORD_MMAP2 7/7: [0x1(\n"); }));
  EXPECT_TRUE(FailsWith("file offsets", [&] { Read(StrCat(kMapping, "\t1000\n\t2000\n\n")); }));
  EXPECT_FALSE(LooksLikePerfScript("main:10:1\n 1: 10\n 2: 5 f:5\n"));
  EXPECT_FALSE(LooksLikePerfScript("int main() {\n  return 0;\n}\n"));
}

std::string Fold(std::string_view outermost_first, size_t longest) {
  ContextTree tree(longest);
  ContextId context = kRootContext;
  for (const char call : outermost_first) context = tree.Push(context, call);
  const std::vector<uint64_t> calls = tree.Calls(context);
  return {calls.rbegin(), calls.rend()};
}

TEST(ContextTreeTest, FoldsRecursion) {
  EXPECT_EQ(Fold("abbbc", kUnlimited), "abc");
  EXPECT_EQ(Fold("mabcabcabd", kUnlimited), "mabcabd");
  EXPECT_EQ(Fold("maabaab", kUnlimited), "mab");
  EXPECT_EQ(Fold("maabab", 1), "mabab");
  EXPECT_EQ(Fold("maa", 0), "maa");
  EXPECT_LE(Fold(std::string(5000, 'a'), 0).size(), kMaxContextDepth);
}

class ProbeTest : public testing::Test {
 protected:
  static void AddDescriptor(std::string_view name, uint64_t checksum, std::string& out) {
    AppendInteger(out, GuidOf(name));
    AppendInteger(out, checksum);
    StrAppend(out, static_cast<char>(name.size()), name);
  }

  // A record of `name` with one block probe.
  static void AddRecord(std::string_view name, std::string_view address, std::string& out) {
    AppendInteger(out, GuidOf(name));
    StrAppend(out, '\1', '\0', '\1', address);
  }

  // The code from 0x2000 to 0x3000 is sampled.
  static std::vector<ElfAddress> AddressesIn(std::string_view records) {
    std::string descriptors;
    AddDescriptor("twin", 5, descriptors);
    const std::vector<ElfSymbol> symbols = {{"twin", 0x1000, 16, 1, STT_FUNC, STB_LOCAL},
                                            {"twin", 0x2000, 16, 1, STT_FUNC, STB_LOCAL}};
    IntervalMap<bool> sampled;
    sampled.Add({0x2000, 0x3000}, true);
    const PseudoProbes probes({"probes", descriptors, {records}}, symbols, sampled);
    std::vector<ElfAddress> addresses;
    for (const Probe& probe : probes.In(0, kExternalAddress)) addresses.push_back(probe.address);
    return addresses;
  }
};

TEST_F(ProbeTest, PairsStaticFunctionsOfOneNameInOrder) {
  std::string records;
  AddRecord("twin", "\x80\x03", records);
  AddRecord("twin", "\x80\x07", records);
  EXPECT_EQ(AddressesIn(records), std::vector<ElfAddress>{0x2007});
  records.pop_back();
  EXPECT_TRUE(FailsWith("probes", [&] { AddressesIn(records); }));
}

TEST_F(ProbeTest, ReadsTheAbsoluteAddressesOfOlderCompilers) {
  std::string records;
  for (const uint64_t address : {0x2004, 0x1ffe}) {
    std::string absolute(1, '\0');
    AppendInteger(absolute, address);
    AddRecord("twin", absolute, records);
  }
  AddRecord("twin", "\x80\x0a", records);
  EXPECT_EQ(AddressesIn(records), (std::vector<ElfAddress>{0x2004, 0x2008}));
}

TEST(DensityTest, IsThatOfTheLastFunctionNeeded) {
  SourceProfile profile;
  profile.functions[{"dense"}].body = {{{1}, {900}}};
  profile.functions[{"sparse"}].body = {{{1}, {100}}, {{2}, {0}}};
  EXPECT_EQ(ProfileDensity(profile, 900000), 900);
  EXPECT_EQ(ProfileDensity(profile, 990000), 50);
}

}  // namespace
}  // namespace fdo
