#include "record/every_branch.h"

#include <elf.h>

#include <map>

#include "base/byte_cursor.h"
#include "record/stack_chain.h"

namespace fdo {
namespace {

constexpr uint64_t kTraceOptions = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

struct Thread {
  enum class State : uint8_t { kNew, kLoading, kStepping, kBeforeCall, kInCall, kEnteringHandler };

  ThreadId id;
  StackChain chain;
  State state = State::kNew;
  RuntimeAddress address = 0;
  X86Instruction instruction = {};
  uint64_t system_call = 0;
};

void SetBreakpoint(pid_t tid, RuntimeAddress address) {
  Ptrace(PTRACE_POKEUSER, tid, offsetof(user, u_debugreg[0]), address);
  Ptrace(PTRACE_POKEUSER, tid, offsetof(user, u_debugreg[7]), uint64_t{address != 0});
}

class Follower {
 public:
  Follower(Program& program, BranchLog& log) : program_(program), log_(log) {}

  uint64_t Run() {
    Ptrace(PTRACE_SETOPTIONS, program_.pid(), nullptr, kTraceOptions);
    Load(Find(program_.pid()));
    while (!threads_.empty()) {
      if (const auto event = program_.Wait(Program::Clock::now() + std::chrono::seconds(1))) {
        Handle(*event);
      }
    }
    return branches_;
  }

 private:
  using enum Thread::State;

  Thread& Find(pid_t tid) {
    if (const auto known = threads_.find(tid); known != threads_.end()) return known->second;
    const ThreadId id{ProcessOf(tid), tid};
    return threads_.emplace(tid, Thread{id, {log_, id}}).first->second;
  }

  void Load(Thread& thread) {
    thread.chain.Flush();
    const std::string auxv = ReadProcFile(thread.id.tid, "auxv");
    for (ByteCursor cursor(auxv, "auxv"); cursor.remaining() >= 16;) {
      const uint64_t key = cursor.U64();
      const uint64_t value = cursor.U64();
      if (key == AT_ENTRY) SetBreakpoint(thread.id.tid, value);
    }
    thread.state = kLoading;
    Resume(PTRACE_CONT, thread.id.tid);
  }

  void Handle(const ThreadEvent& event) {
    Thread& thread = Find(event.tid);
    if (event.ended()) {
      thread.chain.Flush();
      threads_.erase(event.tid);
      return;
    }
    const std::optional<Registers> registers = GetRegisters(event.tid);
    if (!registers) return;
    if (event.ptrace_event() == PTRACE_EVENT_EXEC) return Load(thread);
    if (event.is_job_control_stop()) {
      Resume(PTRACE_LISTEN, event.tid);
      return;
    }
    if (event.ptrace_event() != 0 && event.ptrace_event() != PTRACE_EVENT_STOP) {
      Resume(thread.state == kLoading ? PTRACE_CONT : PTRACE_SYSCALL, event.tid);
      return;
    }
    int signal = event.ptrace_event() == 0 && !event.at_system_call() ? event.signal() : 0;
    if (thread.state == kLoading && signal != SIGTRAP) {
      Resume(PTRACE_CONT, event.tid, signal);
      return;
    }
    if (thread.state == kLoading || thread.state == kNew) {
      SetBreakpoint(event.tid, signal = 0);
      log_.NoteRegions(thread.id, ReadRegions(event.tid));
      thread.chain.StartAt(registers->rip);
    } else if (event.at_system_call() && thread.state != kInCall) {
      thread.state = kInCall;
      thread.system_call = registers->orig_rax;
      Resume(PTRACE_SYSCALL, event.tid);
      return;
    } else if (event.at_system_call()) {
      if (thread.system_call == SYS_rt_sigreturn) thread.chain.LeaveSignalHandler();
      if (thread.system_call == SYS_mmap || thread.system_call == SYS_mprotect) {
        thread.chain.Flush();
        log_.NoteRegions(thread.id, ReadRegions(event.tid));
      }
    } else if (signal == SIGTRAP && thread.state == kEnteringHandler) {
      signal = 0;
      thread.chain.EnterSignalHandler(registers->rip);
    } else if (signal == SIGTRAP && thread.state == kStepping) {
      siginfo_t info{};
      Ptrace(PTRACE_GETSIGINFO, event.tid, nullptr, &info);
      if (info.si_code == TRAP_TRACE) signal = 0;
      if (signal == 0) NoteStep(thread, *registers);
    }
    Step(thread, *registers, signal);
  }

  void NoteStep(Thread& thread, const Registers& registers) {
    const X86Kind kind = thread.instruction.kind;
    const uint8_t size = thread.instruction.bytes.size();
    if (!thread.instruction.is_branch()) return;
    if (kind == X86Kind::kConditionalJump && registers.rip == thread.address + size) return;
    thread.chain.Add({thread.address, registers.rip, registers.rsp, 0, kind, size});
    ++branches_;
  }

  static void Step(Thread& thread, const Registers& registers, int signal) {
    char code[kLongestX86Instruction];
    thread.address = registers.rip;
    thread.instruction =
        DecodeX86({code, ReadMemory(thread.id.tid, registers.rip, code, sizeof code)});
    const bool calls =
        thread.instruction.kind == X86Kind::kSystemCall || WillRestartSystemCall(registers);
    thread.state = calls ? kBeforeCall : kStepping;
    if (signal != 0 && CatchesSignal(thread.id.tid, signal)) thread.state = kEnteringHandler;
    Resume(thread.state == kBeforeCall ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, thread.id.tid, signal);
  }

  Program& program_;
  BranchLog& log_;
  std::map<pid_t, Thread> threads_;
  uint64_t branches_ = 0;
};

}  // namespace

void RecordEveryBranch(Program& program, BranchLog& log, Diagnostics& diagnostics) {
  diagnostics.Note("followed all ", Follower(program, log).Run(), " taken branches");
}

}  // namespace fdo
