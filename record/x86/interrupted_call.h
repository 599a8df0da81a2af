// Hides from a thread that we interrupted its system call.
//
// Stopping a thread wakes it as a signal would, and so does a signal that it ignores while it is
// traced. The kernel restarts most calls by itself. The rest fail with EINTR or return a short
// count.

#ifndef FDO_RECORD_X86_INTERRUPTED_CALL_H_
#define FDO_RECORD_X86_INTERRUPTED_CALL_H_

#include <deque>
#include <optional>

#include "base/address.h"
#include "record/process/tracee.h"

namespace fdo {

// Turns EINTR into a restart, which the kernel turns back if a real handler is about to run. The
// thread must be stopped by an interrupt or for a signal.
void RestartIfInterrupted(pid_t tid, Registers& registers);

// The rest of a blocking read or write that stopped half way. The thread transfers it with further
// system calls, and then sees one call that returns the sum.
class UnfinishedTransfer {
 public:
  // Nothing unless the stopped thread is returning from such a call.
  static std::optional<UnfinishedTransfer> Detect(pid_t tid, const Registers& registers);

  void Start();

  // Takes the thread's next stop. False once the thread has its own registers back, still stopped.
  bool Continue(const ThreadEvent& event);

 private:
  UnfinishedTransfer(pid_t tid, const Registers& registers) : tid_(tid), result_(registers) {}

  void Consume(uint64_t size);

  pid_t tid_;
  Registers result_;
  uint64_t call_ = 0;
  uint64_t flags_ = 0;
  std::deque<AddressRange> buffers_;
  bool in_call_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_INTERRUPTED_CALL_H_
