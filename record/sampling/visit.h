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
  // The emulator has been prepared for the thread.
  Visit(Hold& hold, Emulator& emulator, Duration max_pause)
      : hold_(hold), emulator_(emulator), max_pause_(max_pause) {}

  // Fills `burst`, which is empty, unless the thread cannot be stopped in its own code.
  void Run(bool with_callers, Burst& burst);

  bool was_cut_short() const { return cut_short_; }

  // In taken branches a nanosecond.
  std::optional<double> speed() const { return speed_; }
  double guessed_speed() const { return guessed_speed_; }

  // Other speeds are too low, by as much as the pause has cooled the caches. They compare with each
  // other, but not with those of a recording that had other pauses.
  std::optional<double> true_speed() const { return fits_caches_ ? speed_ : std::nullopt; }

 private:
  bool StartEmulator();
  Emulator::Stop SeedCallers(Burst& burst);
  std::optional<double> MeasureSpeed(std::span<const TakenBranch> ahead);

  Hold& hold_;
  Emulator& emulator_;
  Duration max_pause_;
  bool cut_short_ = false;
  bool fits_caches_ = false;
  std::optional<double> speed_;
  double guessed_speed_ = 0;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_VISIT_H_
