// What is being recorded: a command that we started, or processes that were running already.

#ifndef FDO_RECORD_PROCESS_TARGET_H_
#define FDO_RECORD_PROCESS_TARGET_H_

#include <vector>

#include "record/process/front.h"
#include "record/process/proc.h"

namespace fdo {

class Target {
 public:
  explicit Target(Front& front) : front_(front) {}
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  virtual std::vector<ThreadStatus> Threads() = 0;

  // Whether the recording should end now.
  bool over() const { return ended_ || abandoned(); }

  // Whether the process that the user started is gone.
  bool abandoned() const { return front_.gone(); }

  // Sleeps until a traced thread may have news, or for `timeout`, and serves signals meanwhile.
  void Doze(Duration timeout) {
    for (; const std::optional<Front::Signal> signal = front_.AwaitSignal(timeout); timeout = {}) {
      OnSignal(*signal);
    }
  }

  // Sleeps until `deadline`, or until it is over. No thread may be traced.
  void Idle(Clock::time_point deadline) {
    constexpr Duration kLongestSleep = std::chrono::milliseconds(200);
    do {
      LookForChanges();
      if (over()) return;
      Doze(std::min(deadline - Clock::now(), kLongestSleep));
    } while (Clock::now() < deadline);
  }

  // Returns when the recorder may exit.
  virtual void WaitForEnd() {}

 protected:
  virtual void OnSignal(const Front::Signal& signal) = 0;
  virtual void LookForChanges() = 0;

  Front& front_;
  bool ended_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_TARGET_H_
