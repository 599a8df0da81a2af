// The emulator does the program's computing, and its results are written back. The real threads run
// only system calls, signal deliveries and single instructions that the emulator leaves to them.
// As one thread computes at a time, the log is what happened even where threads race.

#include "record/exact/every_branch.h"

#include <algorithm>
#include <deque>
#include <map>

#include "base/error.h"
#include "record/exact/restartable_sequence.h"
#include "record/exact/signal_shield.h"
#include "record/exact/stack_chain.h"
#include "record/process/tracing_thread.h"
#include "record/x86/emulator.h"
#include "record/x86/interrupted_call.h"
#include "record/x86/next_instruction.h"
#include "record/x86/system_calls.h"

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
    kEnteringHandler,
    kHeld,  // Until we let go of all threads at once.
  };

  ThreadId id;
  StackChain chain;
  State state = State::kNew;
  NextInstruction step = {};
  uint64_t system_call = 0;
  bool installs_fault_handler = false;
  int aborted_sequences = 0;  // Since its last system call or whole turn.
  bool has_new_image = false;
  RuntimeAddress awaited_entry = 0;  // While the dynamic loader starts up, which is not logged.
};

bool HasSignalToTake(pid_t tid) { return (ReadSignals(tid).pending & ~GetSignalMask(tid)) != 0; }

// The kernel marks the trap after a step or on entering a handler as its own.
bool IsOurTrap(pid_t tid) {
  const siginfo_t info = GetSignalInfo(tid);
  return info.si_code > 0 && info.si_code != SI_KERNEL;
}

class Follower {
 public:
  Follower(Program& program, BranchLog& log) : program_(program), log_(log) {}

  uint64_t Run() {
    constexpr uint64_t kOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                                  PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    program_.StartTraced();
    Ptrace(PTRACE_SETOPTIONS, program_.pid(), nullptr, kOptions);
    FinishExec(Find(program_.pid()));
    while (!threads_.empty()) {
      leaving_ |= program_.abandoned() || program_.interrupted();
      // A real step must not overlap another thread's emulation.
      const bool can_advance = !ready_.empty() && !threads_.contains(stepping_);
      const Duration patience = can_advance ? 0us : ready_.empty() ? 50000us : 200us;
      if (const auto event = program_.Wait(patience)) {
        Guarded([&] { Handle(*event); });
      } else if (can_advance) {
        const auto next = threads_.find(ready_.front());
        ready_.pop_front();
        if (next != threads_.end() && next->second.state == kReady) Advance(next->second);
      } else if (stepping_ != 0 && ReadStatus({stepping_, stepping_}).state == 'S') {
        stepping_ = 0;  // It waits, perhaps for a page that another thread has to supply.
      }
      if (leaving_ && CanLetGo()) break;
    }
    for (auto& [tid, thread] : threads_) Guarded([&chain = thread.chain] { chain.Flush(); });
    if (failure_) std::rethrow_exception(failure_);
    return count_;
  }

 private:
  using enum Thread::State;

  // A thread that sleeps in a call of its own is released unharmed, if it has its own signal mask.
  bool CanLetGo() {
    bool can = true;
    for (const auto& [tid, thread] : threads_) {
      if (shield_.covers(tid)) Ptrace(PTRACE_INTERRUPT, tid);
      can &= (thread.state == kInCall || thread.state == kHeld) && !shield_.covers(tid);
    }
    return can;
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
    codes_.erase(tid);
    shield_.Forget(tid);
  }

  void FinishExec(Thread& thread) {
    shield_.Forget(thread.id.tid);
    thread.has_new_image = true;
    thread.state = kInCall;
    Resume(PTRACE_SYSCALL, thread.id.tid);
  }

  void ReadMappings(Thread& thread) {
    const auto& regions = regions_[thread.id.pid] =
        std::make_shared<const Regions>(ReadRegions(thread.id.tid, has_fault_handlers_));
    thread.chain.Flush();
    log_.UseCode(thread.id.pid, codes_[thread.id.pid] = log_.DescribeCode(thread.id, *regions));
  }

  void Handle(const ThreadEvent& event) {
    if (event.tid == stepping_) stepping_ = 0;
    if (event.ended()) return Forget(event.tid);
    Thread& thread = Find(event.tid);
    std::optional<Registers> registers = GetRegisters(event.tid);
    if (!registers) return;
    if (thread.state == kBeforeCall && !event.at_system_call()) shield_.Lower(event.tid);
    if (event.is_job_control_stop()) {
      Resume(PTRACE_LISTEN, event.tid);
    } else if (event.ptrace_event() != 0 && event.ptrace_event() != PTRACE_EVENT_STOP) {
      HandleNewThreadOrImage(thread, event);
    } else if (event.at_system_call() && thread.state != kInCall) {
      thread.state = kInCall;
      thread.system_call = registers->system_call();
      thread.installs_fault_handler = InstallsFaultHandler(*registers);
      Resume(PTRACE_SYSCALL, event.tid);
    } else if (event.ptrace_event() != 0 && thread.state != kNew && thread.state != kYielding) {
      Step(thread, *registers, 0);  // It was continued, perhaps with our trap still to come.
    } else if (event.ptrace_event() == 0 && !event.at_system_call() &&
               (event.signal() != SIGTRAP || !IsOurTrap(event.tid))) {
      if ((ReadSignals(event.tid).ignored & SignalBit(event.signal())) != 0) {
        RestartIfInterrupted(event.tid, *registers);
      }
      Step(thread, *registers, event.signal());
    } else if (event.at_system_call() && LeaveCall(thread, *registers)) {
      Yield(thread);
    } else {
      const Thread::State finished = std::exchange(thread.state, kReady);
      ready_.push_back(event.tid);
      NoteProgress(thread, finished, *registers);
    }
  }

  // True if the call is to be restarted: another thread may take the ignored signal that woke it.
  bool LeaveCall(Thread& thread, Registers& registers) {
    shield_.Lower(thread.id.tid);
    thread.aborted_sequences = 0;
    if (thread.system_call == SYS_rt_sigaction) shield_.Reconsider(thread.id.pid);
    return IsFragile(thread.system_call) && RestartIfInterrupted(thread.id.tid, registers);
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
    if (TracerOf(tid) == gettid()) Find(tid);
    Resume(PTRACE_SYSCALL, event.tid);
  }

  void NoteProgress(Thread& thread, Thread::State finished, const Registers& registers) {
    if (finished == kNew || std::exchange(thread.has_new_image, false)) {
      ReadMappings(thread);
      thread.chain.StartAt(registers.pc());
      const RuntimeAddress entry = finished == kNew ? registers.pc() : EntryPoint(thread.id.tid);
      thread.awaited_entry = entry == registers.pc() ? 0 : entry;
      if (!registers.runs_64_bit_code()) {
        Fail("a process runs 32-bit code; record x86-64 programs only");
      }
    } else if (finished == kInCall) {
      if (thread.system_call == SYS_rt_sigreturn) thread.chain.LeaveSignalHandler();
      has_fault_handlers_ |= thread.installs_fault_handler;
      if (thread.installs_fault_handler || ChangesMappings(thread.system_call)) {
        ReadMappings(thread);
      }
    } else if (finished == kEnteringHandler) {
      thread.chain.EnterSignalHandler(registers.pc());
    } else if (finished == kStepping) {
      if (const std::optional<TakenBranch> taken = thread.step.Taken(registers))
        Log(thread, *taken);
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

  void LogEmulated(Thread& thread) {
    const ProcessCode& code = *codes_[thread.id.pid];
    auto value = values_.begin();
    for (size_t i = 0; i <= branches_.size(); ++i) {
      for (; value != values_.end() && value->next_branch == i; ++value) {
        if (thread.awaited_entry == 0 && MayBeRecorded(*value, code.size_slots))
          thread.chain.Add(value->raw);
      }
      if (i < branches_.size()) Log(thread, branches_[i]);
    }
  }

  void Advance(Thread& thread) {
    const pid_t tid = thread.id.tid;
    std::optional<Registers> registers = GetRegisters(tid);
    if (registers) AbortSequence(thread, *registers);
    if (leaving_) {
      Resume(PTRACE_DETACH, tid);
      Guarded([&] { Forget(tid); });
      return;
    }
    if (registers && !registers->will_restart_system_call() && !HasSignalToTake(tid)) {
      bool used_its_time = false;
      Guarded([&] { used_its_time = Emulate(thread, *registers); });
      if (used_its_time) {
        thread.aborted_sequences = 0;
        return Yield(thread);
      }
      registers = GetRegisters(tid);
      if (registers) Guarded([&] { RefuseWhatCannotRunTraced(thread, *registers); });
    }
    if (registers && thread.state != kHeld) Step(thread, *registers, 0);
  }

  // Other threads may have had their turns since this one's last.
  static void AbortSequence(Thread& thread, Registers& registers) {
    const auto sequence = RestartableSequence::Around(thread.id.tid, registers);
    if (!sequence) return;
    ++thread.aborted_sequences;
    registers.set_pc(sequence->abort_handler);
    SetRegisters(thread.id.tid, registers);
    thread.chain.StartAt(registers.pc());
  }

  void RefuseWhatCannotRunTraced(Thread& thread, const Registers& registers) {
    constexpr int kMostAttempts = 1000;
    if (StartsTracing(registers) && NextInstruction(thread.id.tid, registers).is_system_call()) {
      thread.state = kHeld;
      Fail(
          "the program uses ptrace itself, as debuggers and LeakSanitizer do, and a thread can "
          "have only one tracer; leave out --every_branch");
    }
    // The kernel aborts a sequence in which a step is taken.
    if (RestartableSequence::Around(thread.id.tid, registers)) ++thread.aborted_sequences;
    if (thread.aborted_sequences > kMostAttempts) {
      Fail(
          "a restartable sequence (rseq) uses shared memory or an instruction that has to be "
          "stepped, so it never completes; leave out --every_branch");
    }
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
      values_.clear();
      emulator_.Prepare(thread.id.tid, regions);
      if (!emulator_.Start(registers)) break;
      const Emulator::Stop stop = emulator_.Run(limit, branches_, &values_);
      if (stop == Emulator::Stop::kFault) {
        limit = std::min(branches_.size(), limit - 1);
      } else if (!emulator_.WriteBack()) {
        limit = std::min(branches_.size(), limit) / 2;
      } else {
        LogEmulated(thread);
        return stop == Emulator::Stop::kLimit && limit == kTimeSlice;
      }
    }
    return false;
  }

  void Step(Thread& thread, const Registers& registers, int signal) {
    const pid_t tid = thread.id.tid;
    if (thread.state != kStepping || signal != 0 ||
        (ReadSignals(tid).pending & SignalBit(SIGTRAP)) == 0) {
      thread.step = NextInstruction(tid, registers);
      const bool calls = thread.step.is_system_call() || registers.will_restart_system_call();
      thread.state = calls ? kBeforeCall : kStepping;
    }
    if (signal != 0 && (ReadSignals(tid).caught & SignalBit(signal)) != 0) {
      thread.state = kEnteringHandler;
    }
    if (thread.state == kStepping) stepping_ = tid;
    if (thread.state == kBeforeCall && !leaving_) shield_.Raise(thread.id, registers);
    Resume(thread.state == kBeforeCall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, tid, signal);
  }

  Program& program_;
  BranchLog& log_;
  Emulator emulator_{/*for_write_back=*/true};
  std::map<pid_t, Thread> threads_;
  std::map<pid_t, std::shared_ptr<const Regions>> regions_;  // By process.
  std::map<pid_t, std::shared_ptr<const ProcessCode>> codes_;
  SignalShield shield_;
  bool has_fault_handlers_ = false;
  std::deque<pid_t> ready_;
  pid_t stepping_ = 0;
  std::vector<TakenBranch> branches_;
  std::vector<SeenValue> values_;
  uint64_t count_ = 0;
  // A thread that is let go in mid-step dies of the trap, so each is released at its next stop.
  bool leaving_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void RecordEveryBranch(Program& program, BranchLog& log, Diagnostics& diagnostics) {
  Follower follower(program, log);
  TracingThread::Run([&](TracingThread&) {
    diagnostics.Note("followed all ", follower.Run(), " taken branches");
  });
}

}  // namespace fdo
