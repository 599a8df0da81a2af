// ptrace, with names. A traced thread can be killed at any moment, so a request that fails is no
// error: the thread's end is the next thing that we hear of it.

#ifndef FDO_RECORD_PROCESS_TRACEE_H_
#define FDO_RECORD_PROCESS_TRACEE_H_

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <optional>

namespace fdo {

using Registers = user_regs_struct;

template <class Address = uint64_t, class Data = uint64_t>
bool Ptrace(int request, pid_t tid, Address address = 0, Data data = 0) {
  static_assert(alignof(Address) == 8 && alignof(Data) == 8, "the kernel reads whole words");
  return syscall(SYS_ptrace, request, tid, address, data) >= 0;
}

inline std::optional<Registers> GetRegisters(pid_t tid) {
  Registers registers{};
  if (!Ptrace(PTRACE_GETREGS, tid, nullptr, &registers)) return std::nullopt;
  return registers;
}

inline bool SetRegisters(pid_t tid, const Registers& registers) {
  return Ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
}

inline bool Resume(int request, pid_t tid, uint64_t signal = 0) {
  return Ptrace(request, tid, nullptr, signal);
}

inline bool Runs64BitCode(const Registers& registers) { return registers.cs == 0x33; }

inline bool InSystemCall(const Registers& registers) {
  return static_cast<int64_t>(registers.orig_rax) >= 0;
}

// Whether the kernel will run the interrupted system call again, unless a handler runs first.
inline bool WillRestartSystemCall(const Registers& registers) {
  const uint64_t error = -registers.rax;
  return InSystemCall(registers) && ((error >= 512 && error <= 514) || error == 516);
}

// A status from waitpid.
struct ThreadEvent {
  pid_t tid = 0;
  int status = 0;

  bool ended() const { return !WIFSTOPPED(status); }
  int signal() const { return WSTOPSIG(status); }
  int ptrace_event() const { return status >> 16; }
  bool at_system_call() const { return signal() == (SIGTRAP | 0x80); }
  // Zero unless the thread has stopped on its way to take a signal.
  int signal_to_deliver() const { return ptrace_event() == 0 && !at_system_call() ? signal() : 0; }
  bool is_job_control_stop() const {
    return ptrace_event() == PTRACE_EVENT_STOP && signal() != SIGTRAP;
  }
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_TRACEE_H_
