// Keeps ignored signals from interrupting a system call.
//
// The kernel drops a signal that a process ignores, unless the process is traced. It would then
// make a wait fail or start its timeout afresh, and cut a transfer short. So for the length of such
// a call, the thread blocks what it ignores.

#ifndef FDO_RECORD_EXACT_SIGNAL_SHIELD_H_
#define FDO_RECORD_EXACT_SIGNAL_SHIELD_H_

#include <map>

#include "record/process/proc.h"
#include "record/x86/registers.h"

namespace fdo {

class SignalShield {
 public:
  // For a thread that is about to make or restart a call. Its stop on entering would be too late: a
  // signal that came on the way there would still interrupt the call, though it were blocked now.
  void Raise(ThreadId thread, const Registers& registers);

  // For one that has left that call, or was stopped short of it.
  void Lower(pid_t tid);

  bool covers(pid_t tid) const { return covered_.contains(tid); }

  // The process may now handle other signals. Threads that block one of those are interrupted.
  void Reconsider(pid_t pid);

  void Forget(pid_t tid);

 private:
  struct Cover {
    pid_t pid;
    SignalSet own_mask;
    SignalSet added;
  };

  SignalSet IgnoredBy(ThreadId thread);

  std::map<pid_t, Cover> covered_;      // By thread.
  std::map<pid_t, SignalSet> ignored_;  // By process.
};

}  // namespace fdo

#endif  // FDO_RECORD_EXACT_SIGNAL_SHIELD_H_
