#include "record/sampling/visit.h"

#include <cstring>
#include <thread>

namespace fdo {
namespace {

constexpr size_t kBurstLength = 1 << 18;
constexpr size_t kShortestUsefulBurst = 256;
constexpr int kMostSystemCalls = 16;

// A traced exec ignores set-user-ID, and a traced thread cannot be traced by the program.
bool MustRunUntraced(uint64_t call) {
  return call == SYS_execve || call == SYS_execveat || call == SYS_ptrace || call == SYS_exit ||
         call == SYS_exit_group;
}

}  // namespace

bool Visit::Attach(pid_t tid) {
  return Ptrace(PTRACE_SEIZE, tid, nullptr, uint64_t{PTRACE_O_TRACESYSGOOD});
}

Visit::Visit(ThreadId thread, Emulator& emulator, BranchLog& log, std::vector<TakenBranch> storage)
    : thread_(thread), emulator_(emulator), log_(log) {
  burst_.branches = std::move(storage);
  burst_.branches.clear();
  Ptrace(PTRACE_INTERRUPT, thread_.tid);
}

bool Visit::Handle(const ThreadEvent& event) {
  const int signal = event.signal_to_deliver();
  if (transfer_) {
    if (transfer_->Continue(event)) return true;
    Resume(PTRACE_DETACH, thread_.tid, signal);
    return false;
  }
  const std::optional<Registers> registers = GetRegisters(thread_.tid);
  if (!registers) return true;
  if (event.at_system_call()) {
    return state_ == State::kInCall ? LeaveCall(*registers) : EnterCall(*registers);
  }
  if (signal != 0 ? !IgnoresSignal(thread_.tid, signal) : event.is_job_control_stop()) {
    Resume(PTRACE_DETACH, thread_.tid, signal);
    return false;
  }
  if (signal == 0 && !abandoned_) {
    if (state_ == State::kArriving && Arrive(*registers)) return true;
    if (state_ == State::kTiming && FinishTiming(*registers)) return true;
  }
  return Leave(*registers, signal);
}

void Visit::Abandon() {
  if (std::exchange(abandoned_, true) || state_ != State::kBeforeCall) return;
  Ptrace(PTRACE_INTERRUPT, thread_.tid);
}

bool Visit::Arrive(const Registers& registers) {
  if (InSystemCall(registers)) return false;  // Time in the kernel is not the program's code.
  regions_ = std::make_shared<const Regions>(ReadRegions(thread_.tid));
  burst_.origin = std::make_shared<const StackOrigin>(StackOrigin{
      thread_, std::chrono::steady_clock::now(), log_.DescribeCode(thread_, *regions_)});
  return Predict(registers);
}

// Returns whether it has resumed the thread.
bool Visit::Predict(const Registers& registers) {
  cut_short_ = !Runs64BitCode(registers);
  resumed_ = registers;
  if (!emulator_.Start(thread_.tid, registers, regions_)) return false;
  Emulator::Stop stop = Emulator::Stop::kLimit;
  if (log_.wants_call_chains() && !burst_.callers) stop = SeedCallers();
  reached_ = burst_.branches.size();
  if (stop == Emulator::Stop::kLimit) stop = emulator_.Run(kBurstLength, burst_.branches);
  TakeCpuTime();
  if (stop == Emulator::Stop::kSystemCall) {
    expected_call_ = emulator_.registers().rip + 2;
    state_ = State::kBeforeCall;
    Resume(PTRACE_SYSCALL, thread_.tid);
    return true;
  }
  cut_short_ = stop != Emulator::Stop::kLimit && burst_.branches.size() < kShortestUsefulBurst;
  return !cut_short_ && RunTimed();
}

// Frame pointers are incomplete in a prologue or an epilogue, but not just after a call or return.
Emulator::Stop Visit::SeedCallers() {
  constexpr size_t kLongestSearch = 32;
  std::vector<TakenBranch> skipped;
  for (size_t i = 0; i < kLongestSearch; ++i) {
    if (const auto stop = emulator_.Run(1, skipped); stop != Emulator::Stop::kLimit) return stop;
    if (!skipped.empty() && skipped.back().kind >= X86Kind::kCall) break;
  }
  burst_.callers = emulator_.WalkStack(!skipped.empty() && skipped.back().kind == X86Kind::kCall);
  return Emulator::Stop::kLimit;
}

bool Visit::EnterCall(const Registers& registers) {
  // A thread that races with others, or reads the clock, may have gone another way.
  if (registers.rip == expected_call_ && !abandoned_) {
    speedometer_.AddStretch(burst_.branches.size() - reached_, TakeCpuTime());
  } else {
    calls_ = kMostSystemCalls;
  }
  if (MustRunUntraced(registers.orig_rax)) {
    Resume(PTRACE_DETACH, thread_.tid);
    return false;
  }
  // Detaching here would interrupt any other call, with nobody left to repair it.
  state_ = State::kInCall;
  Resume(PTRACE_SYSCALL, thread_.tid);
  return true;
}

bool Visit::LeaveCall(const Registers& registers) {
  const bool goes_on = ++calls_ < kMostSystemCalls && !abandoned_ &&
                       burst_.branches.size() < kBurstLength / 8 &&
                       registers.rip == expected_call_ && !WillRestartSystemCall(registers) &&
                       static_cast<int64_t>(registers.rax) != -EINTR;
  if (goes_on && Predict(registers)) return true;
  // Repairs are made from the stop that an interrupt brings.
  state_ = State::kLeaving;
  Ptrace(PTRACE_INTERRUPT, thread_.tid);
  Resume(PTRACE_CONT, thread_.tid);
  return true;
}

bool Visit::RunTimed() {
  state_ = State::kTiming;
  Resume(PTRACE_CONT, thread_.tid);
  std::this_thread::sleep_for(speedometer_.NextRun(burst_.branches.size() - reached_));
  Ptrace(PTRACE_INTERRUPT, thread_.tid);
  return true;
}

// Returns whether it has resumed the thread, for another run.
bool Visit::FinishTiming(const Registers& registers) {
  constexpr size_t kPassageLength = 256;
  // A thread in a system call has not moved yet, or is past the prediction and may need repair.
  if (InSystemCall(registers)) return false;
  const auto ahead = std::span(burst_.branches).subspan(reached_);
  PassageMatch match{0};
  if (const Registers before = std::exchange(resumed_, registers);
      std::memcmp(&before, &registers, sizeof before) != 0) {
    if (!emulator_.Start(thread_.tid, registers, regions_)) return false;
    std::vector<TakenBranch> passage;
    emulator_.Run(kPassageLength, passage);
    match = FindPassage(ahead, passage);
  }
  const auto spent = TakeCpuTime();
  if (match.ambiguous) return false;
  if (match.index) {
    speedometer_.Add(*match.index, spent);
    reached_ += *match.index;
  } else {
    speedometer_.AddOverrun(ahead.size(), spent);
  }
  return match.index && speedometer_.WantsAnotherRun(burst_.branches.size() - reached_) &&
         RunTimed();
}

std::chrono::nanoseconds Visit::TakeCpuTime() {
  const std::chrono::nanoseconds earlier = std::exchange(cpu_time_, CpuTime(thread_.tid));
  return cpu_time_ - earlier;
}

bool Visit::Leave(Registers registers, int signal) {
  RestartIfInterrupted(thread_.tid, registers);
  transfer_ = UnfinishedTransfer::Detect(thread_.tid, registers);
  if (transfer_) {
    transfer_->Start();
  } else {
    Resume(PTRACE_DETACH, thread_.tid, signal);
  }
  return transfer_.has_value();
}

}  // namespace fdo
