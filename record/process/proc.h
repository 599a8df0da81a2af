// What /proc tells about another process's threads. A process may vanish at any moment, so nothing
// here fails: the answer is then empty.

#ifndef FDO_RECORD_PROCESS_PROC_H_
#define FDO_RECORD_PROCESS_PROC_H_

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "record/process/clock.h"
#include "record/process/tracee.h"

namespace fdo {

struct ThreadId {
  pid_t pid = 0;
  pid_t tid = 0;
};

struct ThreadStatus {
  ThreadId id;
  char state = 'X';  // As ps shows it.
  bool forked_without_exec = false;
  uint64_t user_ticks = 0;  // Of 10 ms.
  uint64_t system_ticks = 0;
  uint64_t children_user_ticks = 0;  // Of those that its process has waited for.
  uint64_t threads = 0;              // In its process.
  uint64_t start_time = 0;           // Tells it from a later thread with the same id.

  bool running() const { return state == 'R'; }  // Or waiting for a processor.
  bool dead() const { return state == 'X' || state == 'Z'; }
};

struct SignalState {
  SignalSet pending = 0;
  SignalSet blocked = 0;
  SignalSet caught = 0;
  SignalSet ignored = 0;       // Also by default, as SIGCHLD is.
  uint64_t room_in_queue = 0;  // For real-time signals.
};

struct ScheduledTime {
  Duration running{0};  // Exact only while the thread is stopped.
  Duration waiting{0};  // For a processor.
  uint64_t turns = 0;
};

struct SystemCall {
  uint64_t number = 0;
  std::array<uint64_t, 6> arguments = {};
};

// For files that, like those in /proc, have no size until they are read.
std::string ReadKernelFile(const std::string& path);

// The file `name` in the thread's directory.
std::string ReadProcFile(pid_t tid, std::string_view name);

ThreadStatus ReadStatus(ThreadId thread);
// With the times of all the threads that it has had.
ThreadStatus ReadProcessStatus(pid_t pid);
SignalState ReadSignals(pid_t tid);
ScheduledTime ReadScheduledTime(pid_t tid);

// The system call that the thread sleeps in.
std::optional<SystemCall> SleepingCall(pid_t tid);

// False also if the kernel's counts of its turns do not tell.
bool IsOnProcessor(pid_t tid);

bool HasSeccompFilter(pid_t tid);

pid_t ProcessOf(pid_t tid);
pid_t TracerOf(pid_t tid);
RuntimeAddress EntryPoint(pid_t tid);

std::vector<pid_t> ParseIds(std::string_view text);
std::vector<pid_t> ThreadsOf(pid_t pid);
std::vector<pid_t> ChildrenOf(pid_t tid);

// The live threads of these processes, and with `descendants` of their children and theirs. The
// recorder's own are left out.
std::vector<ThreadStatus> ListThreads(std::vector<pid_t> processes, bool descendants);

// Why we may not trace the thread, found without touching it. Empty if we may.
std::string ObstacleToTracing(pid_t tid);

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_PROC_H_
