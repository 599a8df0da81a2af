// Holds one thread for a sample: attaches, stops it in its own code, and lets go.
//
// With a StopTimer no system call is ever interrupted, and nothing in the thread is changed unless
// a signal comes during a pause. Without one, the thread is interrupted wherever it is, and a call
// that this has cut short is repaired.

#ifndef FDO_RECORD_SAMPLING_HOLD_H_
#define FDO_RECORD_SAMPLING_HOLD_H_

#include <optional>

#include "record/process/stop_timer.h"
#include "record/sampling/budget.h"
#include "record/sampling/bystanders.h"

namespace fdo {

class Hold {
 public:
  enum class Attachment : uint8_t {
    kAttached,
    kLeftAlone,
    kSpared,  // For the sake of other threads.
    kRefused
  };

  // Each pause, and what else the thread loses, is charged to `costs`.
  Hold(TracingThread& tracer, Target& target, const ThreadStatus& thread, bool try_timer,
       Costs& costs);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { Release(); }

  bool has_timer() const { return timer_ && timer_->valid(); }

  Attachment Attach(Bystanders::Care care);

  // Lets the thread run for about `run`. True if it has then stopped in its own code. After false,
  // only Release is of use, unless MayGoOn.
  bool StopAfter(Duration run);

  // Whether the timer has stopped it in its own code, if only late, and another run would disturb
  // nobody.
  bool MayGoOn();

  const Registers& registers() const { return registers_; }
  Clock::time_point stopped_at() const { return stopped_at_; }

  // The CPU time of that last run, without the cost of the stop.
  Duration ran() const { return ran_; }

  // If the TracingThread still traces any thread afterwards, it has to end.
  void Release();

  const Bystanders& bystanders() const { return bystanders_; }

 private:
  bool is_stopped_by_us() const { return for_timer_ || (stop_ && stop_->is_interrupt()); }
  bool AwaitTurn();
  bool MustLetGo();
  bool StopByTimer(Duration run);
  bool StopByInterrupt(Duration run);
  bool AwaitTimer(Duration run);
  bool Interrupt();
  bool NoteStop();
  void TakeBlockedTimerSignal();
  void StopForPendingSignal();
  void Proceed();
  void EndPause();
  int ReclaimSignal();
  SignalSet EarlySignals(int reclaimed) const;
  void CatchUp(SignalSet early, int reclaimed);

  TracingThread& tracer_;
  Target& target_;
  ThreadStatus thread_;
  pid_t tid_;
  Costs& costs_;
  SignalState signals_;
  std::optional<StopTimer> timer_;
  Bystanders bystanders_;

  bool attached_ = false;
  std::optional<ThreadEvent> stop_;  // While it is stopped.
  bool for_timer_ = false;           // The stop is for the timer's signal.
  Registers registers_{};
  Clock::time_point stopped_at_;
  Clock::time_point noticed_at_;
  Duration cpu_when_noticed_{0};
  Duration ran_{0};
  Duration behind_{0};  // The sum of its pauses.
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_HOLD_H_
