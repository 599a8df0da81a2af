#include <elf.h>
#include <gtest/gtest.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <functional>
#include <map>

#include "code/disassembler.h"
#include "perf/open_recording.h"
#include "record/log/mapped_build_id.h"
#include "record/sampling/budget.h"
#include "record/sampling/burst.h"
#include "record/sampling/speed_estimator.h"
#include "record/sampling/speedometer.h"
#include "record/sampling/work_meter.h"
#include "record/x86/decoder.h"
#include "record/x86/interrupted_call.h"
#include "symbolize/elf_file.h"
#include "tests/unit/scratch_directory.h"

namespace fdo {
namespace {

std::vector<std::string> OwnCodeFiles() {
  std::vector<std::string> paths;
  for (const MemoryRegion& region : ReadRegions(getpid())) {
    const bool has_vector_code = region.path.find("/libc.so") != std::string::npos ||
                                 region.path.find("/libm.so") != std::string::npos;
    if (region.executable && (has_vector_code || paths.empty())) paths.push_back(region.path);
  }
  return paths;
}

TEST(X86Decoder, AgreesWithLlvmOnRealCode) {
  const Disassembler llvm(Architecture::kX86_64);
  size_t supported = 0;
  size_t total = 0;
  for (const std::string& path : OwnCodeFiles()) {
    const ElfFile file(path);
    for (std::string_view code = file.FindSection(".text")->bytes.substr(0, 2 << 20);
         code.size() > kLongestX86Instruction; ++total) {
      const X86Instruction ours = DecodeX86(code);
      // LLVM gives some prefixes as instructions of their own.
      Instruction theirs = llvm.Decode(code, 0);
      size_t size = theirs.size;
      for (; size <= ours.prefix_size; size += theirs.size) {
        theirs = llvm.Decode(code.substr(size), 0);
      }
      if (ours.kind != X86Kind::kUnsupported && theirs.flow != Flow::kInvalid) {
        ++supported;
        ASSERT_EQ(ours.bytes.size(), size) << HexBytes(code.substr(0, size));
        ASSERT_EQ(ours.is_branch(), theirs.flow != Flow::kNext && theirs.flow != Flow::kTrap)
            << HexBytes(ours.bytes);
      }
      code.remove_prefix(size);
    }
  }
  EXPECT_GT(supported, 100'000U);
  EXPECT_GT(supported, total * 9 / 10);
}

TEST(X86Decoder, RefusesWhatIsCutShort) {
  const std::string_view move = "\x48\x8b\x84\x24\x01\x02\x03\x04";
  EXPECT_EQ(DecodeX86(move).displacement, 0x04030201);
  for (size_t size = 0; size < move.size(); ++size) {
    EXPECT_EQ(DecodeX86(move.substr(0, size)).kind, X86Kind::kUnsupported);
  }
  std::string too_long(16, '\x66');
  too_long.back() = '\x90';
  EXPECT_EQ(DecodeX86(too_long).kind, X86Kind::kUnsupported);
}

std::vector<TakenBranch> Loop(RuntimeAddress address, size_t trips, uint32_t distinct_states) {
  std::vector<TakenBranch> branches(trips, {address + 8, address});
  for (size_t i = 0; i < trips; ++i) branches[i].register_hash = i % distinct_states;
  return branches;
}

TEST(Burst, FindsAPassageOnlyIfItIsUnique) {
  const std::vector<TakenBranch> counting = Loop(0x1000, 100, 100);
  EXPECT_EQ(FindPassage(counting, std::span(counting).subspan(40, 5)).index, 40U);
  EXPECT_EQ(FindPassage(counting, Loop(0x2000, 5, 100)).index, std::nullopt);
  EXPECT_EQ(FindPassage(counting, {}).index, std::nullopt);
  EXPECT_FALSE(FindPassage(counting, std::span(counting).subspan(40, 5)).ambiguous);
  const std::vector<TakenBranch> repeating = Loop(0x1000, 100, 10);
  EXPECT_TRUE(FindPassage(repeating, std::span(repeating).subspan(40, 5)).ambiguous);
}

TEST(Speedometer, MeasuresSlowAndFastCodeWithinOnePrediction) {
  for (const double speed : {0.02, 0.3, 1.0, 3.5}) {
    Speedometer meter;
    size_t ahead = 1 << 18;
    do {
      const Speedometer::Duration run = meter.NextRun(ahead);
      const size_t taken = speed * run.count();
      ASSERT_LT(taken, ahead);
      meter.Add(taken, run);
      ahead -= taken;
    } while (meter.WantsAnotherRun(ahead));
    EXPECT_NEAR(meter.speed().value_or(0), speed, speed / 5);
  }
}

TEST(Speedometer, GivesNoSpeedForAThreadThatNeverFollowedThePrediction) {
  Speedometer meter;
  meter.AddOverrun(1 << 18, std::chrono::microseconds(100));
  EXPECT_EQ(meter.speed(), std::nullopt);
}

TEST(SpeedEstimator, CorrectsAGuessOnlyByMeasurementsOfTheSameLoop) {
  const Burst dividing{.branches = Loop(0x1000, 1000, 1)};
  const Burst adding{.branches = Loop(0x2000, 1000, 1)};
  const Burst chasing{.branches = Loop(0x3000, 1000, 1), .new_pages = 1};
  SpeedEstimator speeds;
  const double guess = speeds.SpeedOf(adding, std::nullopt);
  EXPECT_NEAR(speeds.SpeedOf(dividing, 0.05), 0.05, 1e-9);
  EXPECT_NEAR(speeds.SpeedOf(dividing, std::nullopt), 0.05, 1e-9);
  EXPECT_EQ(speeds.SpeedOf(adding, std::nullopt), guess);
  EXPECT_LT(speeds.SpeedOf(chasing, std::nullopt), guess / 50);
}

TEST(SpeedEstimator, TakesBranchyCodeToBeSlowerAndDistrustsItsTiming) {
  Burst regular;
  Burst erratic;
  std::mt19937_64 random;
  for (uint64_t i = 0; i < 8000; ++i) {
    for (const auto& [burst, arm] :
         {std::pair(&regular, i % 2), std::pair(&erratic, random() % 2)}) {
      const RuntimeAddress at = burst->branches.empty() ? 0x1000 : burst->branches.back().to;
      burst->branches.push_back({at + 8, 0x1000 + 64 * arm});
    }
  }
  SpeedEstimator speeds;
  const double guess = speeds.SpeedOf(erratic, std::nullopt);
  EXPECT_LT(guess, speeds.SpeedOf(regular, std::nullopt) / 2);
  EXPECT_EQ(speeds.SpeedOf(erratic, guess / 10), guess);
}

TEST(MeanSpeed, IsGivenOnlyIfEnoughSamplesHaveATrueOneAndAgree) {
  MeanSpeed steady;
  MeanSpeed scattered;
  for (int i = 0; i < 10; ++i) {
    steady.Add(true, i % 2 == 0 ? 1.0 : 1.2, i % 2 == 0 ? 3 : 1);
    scattered.Add(true, i % 2 == 0 ? 0.1 : 2, 1);
  }
  EXPECT_NEAR(steady.value().value_or(0), 1.05, 1e-9);
  EXPECT_EQ(scattered.value(), std::nullopt);
  MeanSpeed cold = steady;
  cold.Add(false, 1.0, 3);
  EXPECT_EQ(cold.value(), std::nullopt);
  steady.Add(true, std::nullopt, 101);
  EXPECT_EQ(steady.value(), std::nullopt);
}

TEST(StackPool, WritesStacksInProportionToWhatBurstsStandFor) {
  const ScratchDirectory directory;
  const auto origin = std::make_shared<const StackOrigin>(
      StackOrigin{{7, 7}, {}, std::make_shared<const ProcessCode>()});
  std::mt19937_64 random;
  StackPool pool(1000);
  // The second loop's bursts are shorter and give fewer stacks, but it ran three times as often.
  for (int i = 0; i < 500; ++i) {
    Burst{origin, Loop(0x1000, 3200, 1)}.Distribute(1e6, 20, random, pool);
  }
  for (int i = 0; i < 500; ++i) {
    Burst{origin, Loop(0x2000, 320, 1)}.Distribute(3e6, 7, random, pool);
  }
  BranchLog log(directory.Path("perf.data"), {"program"}, false);
  pool.WriteTo(log);
  log.Finish();

  Diagnostics diagnostics;
  std::map<RuntimeAddress, int> stacks;
  OpenRecording(MappedFile(directory.Path("perf.data")), 1, diagnostics)
      ->ForEachSample([&](const RawSample& sample, int) { ++stacks[sample.ip]; });
  EXPECT_NEAR(stacks[0x1000], 250, 5);
  EXPECT_NEAR(stacks[0x2000], 750, 5);
}

TEST(Budget, HoldsTheOverheadWhenCostsJump) {
  using std::chrono::microseconds;
  for (const double overhead : {0.02, 0.4}) {
    Budget budget(overhead);
    Duration spent{0};
    Duration undisturbed{0};
    for (int visit = 0; visit < 1000; ++visit) {
      const Duration gap = budget.MeanGap();
      const Duration cost = microseconds(visit % 100 == 50 ? 30'000 : visit < 500 ? 500 : 3000);
      budget.Earn(gap);
      budget.ChargeVisit(cost);
      undisturbed += gap;
      spent += cost;
    }
    EXPECT_LE(spent.count(), overhead * undisturbed.count());
    EXPECT_GE(spent.count(), overhead * undisturbed.count() * 0.6);
  }
}

TEST(Budget, SavesNothingUpWhileTheProgramIsIdle) {
  Budget budget(0.02);
  budget.Earn(std::chrono::hours(1));
  budget.ChargeVisit(std::chrono::milliseconds(1));
  EXPECT_GE(budget.MeanGap(), std::chrono::milliseconds(50));
}

TEST(WorkMeter, CountsEachProcessOnceAndOnlyWithinTheWindow) {
  using namespace std::chrono_literals;
  const auto process = [](pid_t pid, uint64_t start, uint64_t own, uint64_t children) {
    return ThreadStatus{
        .id = {pid, pid}, .user_ticks = own, .children_user_ticks = children, .start_time = start};
  };
  WorkMeter meter;
  const auto look = [&](Duration now, const std::vector<ThreadStatus>& alive,
                        Duration reaped = {}) {
    meter.Update(alive, reaped, now);
    return meter.Take();
  };
  EXPECT_EQ(look(100s, {process(1, 0, 900, 50), process(2, 0, 300, 0)}), 0s);
  // A child is born, and an old process joins.
  EXPECT_EQ(look(101s, {process(1, 0, 910, 50), process(2, 0, 320, 0), process(3, 10050, 40, 0),
                        process(4, 0, 5000, 0)}),
            700ms);
  // Two children end, five ticks after the last look at each, and are waited for later.
  EXPECT_EQ(look(102s, {process(1, 0, 910, 50), process(4, 0, 5000, 0)}), 0s);
  EXPECT_EQ(look(103s, {process(1, 0, 910, 50 + 325 + 45), process(4, 0, 5000, 0)}), 100ms);
  EXPECT_EQ(look(104s, {process(4, 0, 5000, 0)}, 13330ms), 30ms);
}

// A child waits for two pipes in `call`. It is interrupted when only the first has data, and
// repaired. It exits with the number of completions that it then got.
class InterruptedWait : public testing::Test {
 protected:
  static constexpr int kForbidden = 77;

  static void Expect(uint64_t call, const std::function<int(int, int)>& wait) {
    int early[2];
    int late[2];
    ASSERT_TRUE(pipe(early) == 0 && pipe(late) == 0 && write(early[1], "", 1) == 1);
    const pid_t child = fork();
    if (child == 0) _exit(wait(early[0], late[0]));
    while (SleepingCall(child).value_or(SystemCall{}).number != call && !PeekAt(child)) usleep(100);
    if (!PeekAt(child)) InterruptAndRepair(child, late[1]);
    int status = 0;
    waitpid(child, &status, 0);
    for (const int fd : {early[0], early[1], late[0], late[1]}) close(fd);
    if (WEXITSTATUS(status) == kForbidden) GTEST_SKIP() << "the call is forbidden here";
    EXPECT_EQ(status, W_EXITCODE(2, 0));
  }

  static void InterruptAndRepair(pid_t child, int late) {
    ThreadEvent event{child};
    ASSERT_TRUE(Ptrace(PTRACE_SEIZE, child, nullptr, uint64_t{PTRACE_O_TRACESYSGOOD}));
    Ptrace(PTRACE_INTERRUPT, child);
    waitpid(child, &event.status, 0);
    auto rest = UnfinishedTransfer::Detect(child, GetRegisters(child).value_or(Registers{}));
    EXPECT_TRUE(rest);
    if (rest) {
      rest->Start();
      EXPECT_EQ(write(late, "", 1), 1);
      while (waitpid(child, &event.status, 0) == child && rest->Continue(event)) continue;
    }
    Resume(PTRACE_DETACH, child);
  }
};

TEST_F(InterruptedWait, GetsAllOfIoGetevents) {
  Expect(SYS_io_getevents, [](int early, int late) {
    aio_context_t context = 0;
    for (const int fd : {early, late}) {
      iocb request{};
      request.aio_data = request.aio_fildes = fd;
      request.aio_lio_opcode = IOCB_CMD_POLL;
      request.aio_buf = POLLIN;
      iocb* const list = &request;
      if (context == 0 && syscall(SYS_io_setup, 2, &context) != 0) return kForbidden;
      syscall(SYS_io_submit, context, 1, &list);
    }
    io_event events[2] = {};
    const int count = syscall(SYS_io_getevents, context, 2, 2, events, nullptr);
    return std::cmp_equal(events[0].data, early) && std::cmp_equal(events[1].data, late) ? count
                                                                                         : 0;
  });
}

TEST_F(InterruptedWait, GetsAllOfIoUringEnter) {
  Expect(SYS_io_uring_enter, [](int early, int late) {
    io_uring_params layout{};
    const int ring = syscall(SYS_io_uring_setup, 2, &layout);
    if (ring < 0) return kForbidden;
    const auto map = [&](off_t part) {
      return mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
    };
    auto* words = static_cast<volatile uint32_t*>(map(IORING_OFF_SQ_RING));
    auto* entries = static_cast<io_uring_sqe*>(map(IORING_OFF_SQES));
    for (const int i : {0, 1}) {
      entries[i].opcode = IORING_OP_POLL_ADD;
      entries[i].fd = i == 0 ? early : late;
      entries[i].poll_events = POLLIN;
      words[layout.sq_off.array / 4 + i] = i;
    }
    words[layout.sq_off.tail / 4] = 2;
    const int submitted =
        syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, nullptr, 0);
    return submitted == 2 ? static_cast<int>(words[layout.cq_off.tail / 4]) : 0;
  });
}

TEST(Pauses, GivesTheLongestAndAPercentile) {
  Pauses pauses;
  for (int i = 1; i <= 200; ++i) pauses.Add(std::chrono::microseconds(10 * i));
  EXPECT_EQ(pauses.longest(), std::chrono::microseconds(2000));
  EXPECT_EQ(pauses.Within(0.75), std::chrono::microseconds(1500));
}

TEST(MappedBuildId, IsReadFromMemoryWhenTheFileIsGone) {
  const Regions regions = ReadRegions(getpid());
  Regions deleted = regions;
  for (MemoryRegion& region : deleted) region.path += " (deleted)";
  const auto libc = std::ranges::find_if(regions, [](const MemoryRegion& region) {
    return region.executable && region.path.find("/libc.so") != std::string::npos;
  });
  ASSERT_NE(libc, regions.end());
  const std::string expected = ElfFile(libc->path).build_id();
  ASSERT_NE(expected, "");
  EXPECT_EQ(MappedBuildId(getpid(), deleted, deleted[libc - regions.begin()]), expected);
}

TEST(CallStack, DropsTheFramesThatALongJumpLeaves) {
  CallStack stack;
  stack.Follow({0x100, 0x200, 0x7f8, 0, BranchKind::kCall, 5});
  stack.Follow({0x210, 0x300, 0x7e8, 0, BranchKind::kCall, 2});
  stack.Follow({0x310, 0x400, 0x7d8, 0, BranchKind::kCall, 5});
  EXPECT_EQ(stack.ReturnAddresses(), (std::vector<RuntimeAddress>{0x315, 0x212, 0x105}));
  stack.Follow({0x410, 0x220, 0x7f0, 0, BranchKind::kJump, 2});
  EXPECT_EQ(stack.ReturnAddresses(), std::vector<RuntimeAddress>{0x105});
}

}  // namespace
}  // namespace fdo
