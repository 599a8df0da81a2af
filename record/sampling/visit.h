// One sample: attaches to a running thread, collects a burst, and detaches.
//
// The emulator predicts the thread's branches up to its next system call. The thread then runs that
// far by itself and makes the call, and prediction goes on. Once the burst is long enough, the
// thread runs for a moment, and the place that it reaches in the prediction gives its speed.
//
// No code, breakpoint or trap flag is ever set, so there is nothing to clean up after a visit.

#ifndef FDO_RECORD_SAMPLING_VISIT_H_
#define FDO_RECORD_SAMPLING_VISIT_H_

#include <optional>

#include "record/sampling/burst.h"
#include "record/sampling/speedometer.h"
#include "record/x86/emulator.h"
#include "record/x86/interrupted_call.h"

namespace fdo {

class Visit {
 public:
  // False if the thread is gone, is traced already or may not be traced; errno tells which.
  static bool Attach(pid_t tid);

  // Stops an attached thread.
  Visit(ThreadId thread, Emulator& emulator, BranchLog& log, std::vector<TakenBranch> storage);

  // Takes the thread's next stop. False once it is detached.
  bool Handle(const ThreadEvent& event);

  // Makes the visit end at the next chance, with no more emulation.
  void Abandon();

  // Whether the thread is making a system call of its own, which may block for any time.
  bool in_system_call() const { return state_ == State::kInCall && !transfer_; }
  bool was_cut_short() const { return cut_short_; }
  std::optional<double> speed() const { return speedometer_.speed(); }
  Burst& burst() { return burst_; }

 private:
  enum class State : uint8_t { kArriving, kBeforeCall, kInCall, kTiming, kLeaving };

  bool Arrive(const Registers& registers);
  bool Predict(const Registers& registers);
  bool EnterCall(const Registers& registers);
  bool LeaveCall(const Registers& registers);
  bool RunTimed();
  bool FinishTiming(const Registers& registers);
  std::chrono::nanoseconds TakeCpuTime();
  Emulator::Stop SeedCallers();
  bool Leave(Registers registers, int signal);

  ThreadId thread_;
  Emulator& emulator_;
  BranchLog& log_;
  State state_ = State::kArriving;
  std::shared_ptr<const Regions> regions_;
  Burst burst_;
  size_t reached_ = 0;  // The branches of the burst that the thread has really taken.
  std::chrono::nanoseconds cpu_time_{0};
  RuntimeAddress expected_call_ = 0;
  Registers resumed_{};
  int calls_ = 0;
  Speedometer speedometer_;
  bool abandoned_ = false;
  bool cut_short_ = false;
  std::optional<UnfinishedTransfer> transfer_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_VISIT_H_
