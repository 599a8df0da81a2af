// The threads that a sample could disturb, although they are not being sampled.
//
// A signal for a process is addressed to its first thread, or for SIGCHLD to the child's parent.
// While that thread is traced, the kernel keeps even a signal that is ignored. While it is stopped,
// the kernel wakes another thread to take the signal, and that one's system call fails with EINTR.
// So the others are traced too, but never stopped by us. One that is woken like this stops by
// itself, and its call is repaired. But a timeout cannot be, and nor can the call of a thread that
// is woken just as we let go. Where either is to be feared, the sample is not taken.

#ifndef FDO_RECORD_SAMPLING_BYSTANDERS_H_
#define FDO_RECORD_SAMPLING_BYSTANDERS_H_

#include <list>
#include <optional>

#include "record/process/target.h"
#include "record/process/tracing_thread.h"
#include "record/x86/interrupted_call.h"

namespace fdo {

// Whether signals for the whole process may be addressed to this thread.
bool IsAddressee(ThreadId thread);

class Bystanders {
 public:
  Bystanders(TracingThread& tracer, Target& target) : tracer_(tracer), target_(target) {}

  // Which of them are a reason to leave the addressee alone.
  enum class Care : uint8_t {
    kNone,
    kSleepers,        // Those that a signal could harm.
    kAlsoTheRunning,  // They may be about to sleep like that again.
  };

  // Traces the threads beside an addressee. False if it is better left alone.
  bool Guard(ThreadId addressee, const SignalState& signals, Care care);

  // Takes the stopped thread that has been sampled, to repair its call and detach from it.
  void Dismiss(const ThreadEvent& event, int signal);
  void DismissAtNextStop(pid_t tid) { threads_.push_back({tid, /*dismissed=*/true}); }

  // Serves those that have stopped. It never blocks.
  void Attend();

  // Whether a signal has come while the addressee was stopped. If one that was woken for it is on
  // its way, this waits for it to stop: it would not if the addressee took the signal first.
  bool Settle(pid_t addressee);

  // Takes from them a handled signal that the addressee would have got, had it been running.
  // `send_copy` sends it one of that number, which lacks the details.
  std::optional<siginfo_t> ReclaimSignal(ThreadId addressee, bool send_copy);

  // Returns once every repair is complete. They stay traced until the TracingThread ends.
  void Finish();

  // Whether one of them runs, or sleeps in a call that an interruption may harm.
  bool are_exposed() const { return exposed_; }

  // Whether Guard has failed out of care.
  bool are_at_risk() const { return at_risk_; }
  bool sleep_at_risk() const { return at_risk_ && asleep_; }

  // Whether one's call had to be restarted or completed.
  bool were_disturbed() const { return disturbed_; }

 private:
  struct Thread {
    pid_t tid;
    bool dismissed = false;
    bool signal_reclaimed = false;
    std::optional<UnfinishedTransfer> transfer = {};
  };

  // False once it is no longer ours to serve.
  bool Serve(Thread& thread, const ThreadEvent& event, int signal);
  bool MayBeOnItsWay(SignalSet signals) const;

  TracingThread& tracer_;
  Target& target_;
  std::list<Thread> threads_;
  bool exposed_ = false;
  bool at_risk_ = false;
  bool asleep_ = false;
  bool disturbed_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_BYSTANDERS_H_
