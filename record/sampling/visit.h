// One sample: stops a thread, predicts the branches that it will take, and measures its speed.
//
// The emulator runs ahead of the stopped thread until the burst is long enough, the pause is used
// up or a system call comes. The thread then runs for a moment, and the place that it reaches in
// the prediction gives its speed. No code, breakpoint or trap flag is ever set.

#ifndef FDO_RECORD_SAMPLING_VISIT_H_
#define FDO_RECORD_SAMPLING_VISIT_H_

#include <optional>

#include "record/sampling/burst.h"
#include "record/sampling/hold.h"
#include "record/x86/emulator.h"

namespace fdo {

class Visit {
 public:
  // Long enough for the timer's own interrupt to end well before its second firing.
  static constexpr Duration kFirstRun = std::chrono::microseconds(50);

  // The emulator has been prepared for the thread.
  Visit(Hold& hold, Emulator& emulator, Duration max_pause)
      : hold_(hold), emulator_(emulator), max_pause_(max_pause) {}

  // Lets the thread run for `delay`, and fills `burst`, which is empty, if it is then in its own
  // code.
  void Run(Duration delay, bool with_callers, Burst& burst);

  bool was_cut_short() const { return cut_short_; }

  // Whether it found the thread in the kernel, or followed it to a system call.
  bool was_near_kernel() const { return near_kernel_; }

  // In taken branches a nanosecond.
  std::optional<double> speed() const { return speed_; }

  // If not, its speed is never measured.
  bool fits_caches() const { return fits_caches_; }

 private:
  bool StartEmulator();
  Emulator::Stop SeedCallers(Burst& burst);
  std::optional<double> MeasureSpeed(std::span<const TakenBranch> ahead);

  Hold& hold_;
  Emulator& emulator_;
  Duration max_pause_;
  bool cut_short_ = false;
  bool near_kernel_ = true;
  bool fits_caches_ = false;
  std::optional<double> speed_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_VISIT_H_
