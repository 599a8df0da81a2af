// ptrace, with names. A traced thread can be killed at any moment, so a request that fails is no
// error: the thread's end is the next thing that we hear of it.

#ifndef FDO_RECORD_PROCESS_TRACEE_H_
#define FDO_RECORD_PROCESS_TRACEE_H_

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <optional>

namespace fdo {

template <class Address = uint64_t, class Data = uint64_t>
bool Ptrace(int request, pid_t tid, Address address = 0, Data data = 0) {
  static_assert(alignof(Address) == 8 && alignof(Data) == 8, "the kernel reads whole words");
  return syscall(SYS_ptrace, request, tid, address, data) >= 0;
}

inline bool Resume(int request, pid_t tid, uint64_t signal = 0) {
  return Ptrace(request, tid, nullptr, signal);
}

// Signal N is bit N - 1.
using SignalSet = uint64_t;
constexpr SignalSet SignalBit(int signal) { return SignalSet{1} << (signal - 1); }

// These need a stopped thread.
inline SignalSet GetSignalMask(pid_t tid) {
  SignalSet blocked = 0;
  Ptrace(PTRACE_GETSIGMASK, tid, sizeof blocked, &blocked);
  return blocked;
}
inline void SetSignalMask(pid_t tid, SignalSet blocked) {
  Ptrace(PTRACE_SETSIGMASK, tid, sizeof blocked, &blocked);
}
inline siginfo_t GetSignalInfo(pid_t tid) {
  siginfo_t info{};
  Ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info);
  return info;
}
// Those that wait for any thread of the process. Asking ptrace is far quicker than reading /proc.
inline SignalSet SharedPendingSignals(pid_t tid) {
  constexpr int kMost = 8;
  siginfo_t queue[kMost] = {};
  const __ptrace_peeksiginfo_args which{0, PTRACE_PEEKSIGINFO_SHARED, kMost};
  Ptrace(PTRACE_PEEKSIGINFO, tid, &which, &queue[0]);
  SignalSet pending = 0;
  for (const siginfo_t& info : queue) pending |= info.si_signo > 0 ? SignalBit(info.si_signo) : 0;
  return pending;
}

// A status as waitpid gives it.
struct ThreadEvent {
  pid_t tid = 0;
  int status = 0;

  static ThreadEvent Of(const siginfo_t& change) {
    if (change.si_code == CLD_TRAPPED) return {change.si_pid, W_STOPCODE(change.si_status)};
    return {change.si_pid, change.si_code == CLD_EXITED ? change.si_status << 8 : change.si_status};
  }

  bool ended() const { return !WIFSTOPPED(status); }
  int signal() const { return WSTOPSIG(status); }
  int ptrace_event() const { return status >> 16; }
  bool at_system_call() const { return signal() == (SIGTRAP | 0x80); }
  // Zero unless the thread has stopped on its way to take a signal.
  int signal_to_deliver() const { return ptrace_event() == 0 && !at_system_call() ? signal() : 0; }
  bool is_interrupt() const { return ptrace_event() == PTRACE_EVENT_STOP && signal() == SIGTRAP; }
  bool is_job_control_stop() const {
    return ptrace_event() == PTRACE_EVENT_STOP && signal() != SIGTRAP;
  }
};

// The stop or end of a traced thread; nothing while it runs. The report is left in place, so its
// parent still hears of an end, and a signal is still delivered if we are killed.
inline std::optional<ThreadEvent> PeekAt(pid_t tid) {
  siginfo_t change{};
  if (waitid(P_PID, tid, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return {{tid, 0}};
  if (change.si_pid == 0) return std::nullopt;
  return ThreadEvent::Of(change);
}

// Takes the report that PeekAt has shown.
inline void TakeReport(pid_t tid) { waitpid(tid, nullptr, WNOHANG | __WALL); }

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_TRACEE_H_
