// A timer that stops a traced thread only while it runs its own code, never in a system call.
//
// It is a perf event that counts the thread's CPU time and does not fire in the kernel. When it
// fires, the kernel sends the thread a signal, and a traced thread stops for every signal. One is
// chosen that would do nothing if the tracer were gone.

#ifndef FDO_RECORD_PROCESS_STOP_TIMER_H_
#define FDO_RECORD_PROCESS_STOP_TIMER_H_

#include <optional>

#include "base/file_descriptor.h"
#include "record/process/proc.h"

namespace fdo {

class StopTimer {
 public:
  struct Firing {
    Clock::time_point time;
    Duration ran;  // The thread's CPU time since the timer was armed.
  };

  // Check `valid` afterwards: perf events may be forbidden, or the thread may block the signals.
  StopTimer(pid_t tid, const SignalState& signals);
  StopTimer(const StopTimer&) = delete;
  StopTimer& operator=(const StopTimer&) = delete;
  ~StopTimer();

  // The kernel takes milliseconds to make a machine's first event, and again after its last one.
  // The result holds one open. It is invalid if there are no timers here.
  static FileDescriptor KeepKernelReady();

  bool valid() const { return ring_ != nullptr; }

  // It fires once, at the first multiple of `period` that the thread does not spend in the kernel.
  void Arm(Duration period);
  void Disarm();
  std::optional<Firing> fired() const;

  // The thread's CPU time since the timer was armed.
  Duration Elapsed() const;

  // Its signal, if it has fired and the thread has yet to take that.
  SignalSet Pending() const;

  bool Sent(const siginfo_t& info) const;

 private:
  Duration Total() const;

  pid_t tid_;
  FileDescriptor event_;
  char* ring_ = nullptr;
  int signal_ = 0;
  uint64_t head_ = 0;  // Of the ring, and the event's count, when the timer was armed.
  Duration total_{0};
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_STOP_TIMER_H_
