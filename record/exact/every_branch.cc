// The emulator does the program's computing, and its results are written back. The real threads run
// only system calls, signal deliveries and single instructions that the emulator leaves to them.
// As one thread computes at a time, the log is what happened even where threads race.

#include "record/exact/every_branch.h"

#include <algorithm>
#include <deque>
#include <map>

#include "record/exact/stack_chain.h"
#include "record/x86/emulator.h"
#include "record/x86/interrupted_call.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

struct Thread {
  enum class State : uint8_t {
    kNew,
    kReady,
    kYielding,
    kStepping,
    kBeforeCall,
    kInCall,
    kEnteringHandler
  };

  ThreadId id;
  StackChain chain;
  State state = State::kNew;
  Site step = {};
  uint64_t system_call = 0;
  bool has_new_image = false;
  RuntimeAddress awaited_entry = 0;  // While the dynamic loader starts up, which is not logged.
};

bool ChangesMappings(uint64_t system_call) {
  return system_call == SYS_mmap || system_call == SYS_mprotect || system_call == SYS_munmap ||
         system_call == SYS_mremap || system_call == SYS_shmat || system_call == SYS_pkey_mprotect;
}

bool HasSignalToTake(pid_t tid) {
  uint64_t blocked = 0;
  Ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked);
  return (PendingSignals(tid) & ~blocked) != 0;
}

// The kernel marks the trap after a step or on entering a handler as its own.
bool IsOurTrap(pid_t tid) {
  siginfo_t info{};
  Ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info);
  return info.si_code > 0 && info.si_code != SI_KERNEL;
}

class Follower {
 public:
  Follower(Program& program, BranchLog& log) : program_(program), log_(log) {}

  uint64_t Run() {
    constexpr uint64_t kOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                                  PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    Ptrace(PTRACE_SETOPTIONS, program_.pid(), nullptr, kOptions);
    FinishExec(Find(program_.pid()));
    while (!threads_.empty()) {
      leaving_ |= program_.abandoned();
      // A real step must not overlap another thread's emulation.
      const bool can_advance = !ready_.empty() && !threads_.contains(stepping_);
      if (const auto event = program_.Wait(Program::Clock::now() + (can_advance ? 0ms : 50ms))) {
        Guarded([&] { Handle(*event); });
      } else if (can_advance) {
        const auto next = threads_.find(ready_.front());
        ready_.pop_front();
        if (next != threads_.end() && next->second.state == kReady) Advance(next->second);
      }
      if (leaving_ && std::ranges::all_of(threads_, IsBlocked)) break;
    }
    if (failure_) std::rethrow_exception(failure_);
    return count_;
  }

 private:
  using enum Thread::State;

  static bool IsBlocked(const std::pair<const pid_t, Thread>& entry) {
    return entry.second.state == kInCall;
  }

  template <class Action>
  void Guarded(Action action) {
    try {
      action();
    } catch (const std::exception&) {
      if (!failure_) failure_ = std::current_exception();
      leaving_ = true;
    }
  }

  Thread& Find(pid_t tid) {
    if (const auto known = threads_.find(tid); known != threads_.end()) return known->second;
    const ThreadId id{ProcessOf(tid), tid};
    return threads_.emplace(tid, Thread{id, {log_, id}}).first->second;
  }

  void Forget(pid_t tid) {
    auto node = threads_.extract(tid);
    if (!node.empty()) node.mapped().chain.Flush();
    regions_.erase(tid);
  }

  void FinishExec(Thread& thread) {
    thread.has_new_image = true;
    thread.state = kInCall;
    Resume(PTRACE_SYSCALL, thread.id.tid);
  }

  void ReadMappings(Thread& thread) {
    const auto& regions = regions_[thread.id.pid] =
        std::make_shared<const Regions>(ReadRegions(thread.id.tid));
    thread.chain.Flush();
    log_.UseCode(thread.id.pid, log_.DescribeCode(thread.id, *regions));
  }

  void Handle(const ThreadEvent& event) {
    if (event.tid == stepping_) stepping_ = 0;
    if (event.ended()) return Forget(event.tid);
    Thread& thread = Find(event.tid);
    std::optional<Registers> registers = GetRegisters(event.tid);
    if (!registers) return;
    if (event.is_job_control_stop()) {
      Resume(PTRACE_LISTEN, event.tid);
    } else if (event.ptrace_event() != 0 && event.ptrace_event() != PTRACE_EVENT_STOP) {
      HandleNewThreadOrImage(thread, event);
    } else if (event.at_system_call() && thread.state != kInCall) {
      thread.state = kInCall;
      thread.system_call = registers->orig_rax;
      Resume(PTRACE_SYSCALL, event.tid);
    } else if (event.ptrace_event() != 0 && thread.state != kNew && thread.state != kYielding) {
      Step(thread, *registers, 0);  // It was continued, perhaps with our trap still to come.
    } else if (event.ptrace_event() == 0 && !event.at_system_call() &&
               (event.signal() != SIGTRAP || !IsOurTrap(event.tid))) {
      if (IgnoresSignal(event.tid, event.signal())) RestartIfInterrupted(event.tid, *registers);
      Step(thread, *registers, event.signal());
    } else {
      const Thread::State finished = std::exchange(thread.state, kReady);
      ready_.push_back(event.tid);
      NoteProgress(thread, finished, *registers);
    }
  }

  void HandleNewThreadOrImage(Thread& thread, const ThreadEvent& event) {
    uint64_t other = 0;
    Ptrace(PTRACE_GETEVENTMSG, event.tid, nullptr, &other);
    const auto tid = static_cast<pid_t>(other);
    if (event.ptrace_event() == PTRACE_EVENT_EXEC) {
      FinishExec(thread);
      if (tid != event.tid) Forget(tid);  // A thread that calls exec takes over the leader's id.
      return;
    }
    // Its first stop may be reported after its parent's end, or its end before this.
    if (IsTracedByUs(tid)) Find(tid);
    Resume(PTRACE_SYSCALL, event.tid);
  }

  void NoteProgress(Thread& thread, Thread::State finished, const Registers& registers) {
    if (finished == kNew || std::exchange(thread.has_new_image, false)) {
      ReadMappings(thread);
      thread.chain.StartAt(registers.rip);
      const RuntimeAddress entry = finished == kNew ? registers.rip : EntryPoint(thread.id.tid);
      thread.awaited_entry = entry == registers.rip ? 0 : entry;
      if (!Runs64BitCode(registers))
        Fail("a process runs 32-bit code; record x86-64 programs only");
    } else if (finished == kInCall) {
      if (thread.system_call == SYS_rt_sigreturn) thread.chain.LeaveSignalHandler();
      if (ChangesMappings(thread.system_call)) ReadMappings(thread);
    } else if (finished == kEnteringHandler) {
      thread.chain.EnterSignalHandler(registers.rip);
    } else if (finished == kStepping) {
      const auto [from, kind, size] = thread.step;
      const bool taken = kind == X86Kind::kConditionalJump ? registers.rip != from + size
                                                           : kind > X86Kind::kConditionalJump;
      if (taken) Log(thread, {from, registers.rip, registers.rsp, 0, kind, size});
    }
  }

  void Log(Thread& thread, const TakenBranch& branch) {
    if (thread.awaited_entry == 0) {
      thread.chain.Add(branch);
      ++count_;
    } else if (branch.to == thread.awaited_entry) {
      thread.chain.StartAt(std::exchange(thread.awaited_entry, 0));
    }
  }

  void Advance(Thread& thread) {
    const pid_t tid = thread.id.tid;
    if (leaving_) {
      Resume(PTRACE_DETACH, tid);
      threads_.erase(tid);
      return;
    }
    std::optional<Registers> registers = GetRegisters(tid);
    if (registers && !WillRestartSystemCall(*registers) && !HasSignalToTake(tid)) {
      bool used_its_time = false;
      Guarded([&] { used_its_time = Emulate(thread, *registers); });
      if (used_its_time) return Yield(thread);
      registers = GetRegisters(tid);
    }
    if (registers) Step(thread, *registers, 0);
  }

  // Lets the kernel act on the thread, as for a job stop, without running any of its code.
  static void Yield(Thread& thread) {
    thread.state = kYielding;
    Ptrace(PTRACE_INTERRUPT, thread.id.tid);
    Resume(PTRACE_CONT, thread.id.tid);
  }

  // Goes as far as the emulator can without a fault, which the real thread has to take itself.
  // True if the emulator can go on from there.
  bool Emulate(Thread& thread, const Registers& registers) {
    constexpr size_t kTimeSlice = 1 << 16;
    const std::shared_ptr<const Regions>& regions = regions_[thread.id.pid];
    for (size_t limit = kTimeSlice; limit > 0 && regions != nullptr;) {
      branches_.clear();
      if (!emulator_.Start(thread.id.tid, registers, regions)) break;
      const Emulator::Stop stop = emulator_.Run(limit, branches_);
      if (stop == Emulator::Stop::kFault) {
        limit = std::min(branches_.size(), limit - 1);
      } else if (!emulator_.WriteBack()) {
        limit = std::min(branches_.size(), limit) / 2;
      } else {
        for (const TakenBranch& branch : branches_) Log(thread, branch);
        return stop == Emulator::Stop::kLimit && limit == kTimeSlice;
      }
    }
    return false;
  }

  void Step(Thread& thread, const Registers& registers, int signal) {
    const pid_t tid = thread.id.tid;
    char code[kLongestX86Instruction];
    const X86Instruction next =
        DecodeX86({code, ReadMemory(tid, registers.rip, code, sizeof code)});
    if (thread.state != kStepping || signal != 0 ||
        (PendingSignals(tid) & 1 << (SIGTRAP - 1)) == 0) {
      thread.step = {registers.rip, next.kind, static_cast<uint8_t>(next.bytes.size())};
      const bool calls = next.kind == X86Kind::kSystemCall || WillRestartSystemCall(registers);
      thread.state = calls ? kBeforeCall : kStepping;
    }
    if (signal != 0 && CatchesSignal(tid, signal)) thread.state = kEnteringHandler;
    if (thread.state == kStepping) stepping_ = tid;
    Resume(thread.state == kBeforeCall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, tid, signal);
  }

  Program& program_;
  BranchLog& log_;
  Emulator emulator_{/*for_write_back=*/true};
  std::map<pid_t, Thread> threads_;
  std::map<pid_t, std::shared_ptr<const Regions>> regions_;  // By process.
  std::deque<pid_t> ready_;
  pid_t stepping_ = 0;
  std::vector<TakenBranch> branches_;
  uint64_t count_ = 0;
  // A thread that is let go in mid-step dies of the trap, so each is released at its next stop.
  bool leaving_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void RecordEveryBranch(Program& program, BranchLog& log, Diagnostics& diagnostics) {
  diagnostics.Note("followed all ", Follower(program, log).Run(), " taken branches");
}

}  // namespace fdo
