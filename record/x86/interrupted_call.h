// Hides from a thread that its system call was interrupted because we trace it.
//
// Stopping a thread wakes it as a signal would, and so does a signal that it ignores while it is
// traced. The kernel restarts most calls by itself. The rest fail with EINTR or return a short
// count.

#ifndef FDO_RECORD_X86_INTERRUPTED_CALL_H_
#define FDO_RECORD_X86_INTERRUPTED_CALL_H_

#include <array>
#include <deque>
#include <optional>

#include "base/address.h"
#include "record/x86/registers.h"

namespace fdo {

// Turns EINTR into a restart, which the kernel turns back if a real handler is about to run. The
// thread must be stopped by an interrupt or for a signal, or be about to. True if it did so.
bool RestartIfInterrupted(pid_t tid, Registers& registers);

// The kernel resumes a timed wait through restart_syscall, which a seccomp filter may forbid. Under
// a filter, this has the wait begin again instead.
void RestartAsTheSameCall(pid_t tid, Registers& registers);

// The rest of a blocking read, write, copy or batch that stopped half way. The thread makes the
// same call for the rest, as a seccomp filter may forbid any other, and then sees one that returns
// the sum.
class UnfinishedTransfer {
 public:
  // Nothing unless the stopped thread is returning from such a call.
  static std::optional<UnfinishedTransfer> Detect(pid_t tid, const Registers& registers);

  void Start();

  // Takes the thread's next stop. False once the thread has its own registers back, still stopped.
  bool Continue(const ThreadEvent& event);

  // Makes it end at the next stop, with a short count.
  void Abandon();

 private:
  // An iovec, and an mmsghdr that points at it.
  using Scratch = std::array<uint64_t, 10>;

  UnfinishedTransfer(pid_t tid, const Registers& registers) : tid_(tid), result_(registers) {}

  bool DetectBytes();
  bool DetectMessages();
  bool DetectCompletions();
  bool is_complete() const { return buffers_.empty() && result_.rax >= items_; }
  RuntimeAddress MessageAt(uint64_t index) const;
  void FindRestOfMessage();
  bool Add(uint64_t done);
  void Consume(uint64_t size);
  RuntimeAddress ScratchAddress() const;
  bool WriteScratch(const Scratch& scratch) const;

  pid_t tid_;
  Registers result_;
  std::deque<AddressRange> buffers_;  // Of the whole call, or of the last message of a batch.
  uint64_t items_ = 0;                // What a call that counts messages or events has to return.
  bool fills_messages_ = false;
  std::optional<Scratch> under_scratch_;  // What the stack held there, if the call needs any.
  bool in_call_ = false;
  bool abandoned_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_INTERRUPTED_CALL_H_
