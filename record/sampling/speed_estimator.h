// Gives each burst the speed, in taken branches a nanosecond, that weighs it in its recording.
//
// A timed run comes just after a stop, so it tells more about cold caches and predictors than about
// the code. A guess from what the burst does is better, except for a tight loop: that warms up at
// once, and goes as fast as its slowest instructions, of which a guess knows nothing.

#ifndef FDO_RECORD_SAMPLING_SPEED_ESTIMATOR_H_
#define FDO_RECORD_SAMPLING_SPEED_ESTIMATOR_H_

#include <optional>
#include <unordered_map>

#include "record/sampling/budget.h"
#include "record/sampling/burst.h"

namespace fdo {

class SpeedEstimator {
 public:
  // The burst has at least two branches.
  double SpeedOf(const Burst& burst, std::optional<double> measured);

 private:
  // On a busy machine most measurements fail, so each tight loop's are kept, by its lowest branch.
  // They are logarithms of the measured speed over the guessed one.
  std::unordered_map<RuntimeAddress, MovingMean> errors_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_SPEED_ESTIMATOR_H_
