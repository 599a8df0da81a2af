// Measures how many branches a thread takes in a nanosecond of CPU time.
//
// A timer samples time, but a profile counts executions: a microsecond of fast code holds more of
// them than one of slow code. Weighting each sample by its speed removes that bias.
//
// A run has to be long enough to stand out from the cost of stopping the thread, yet end within the
// predicted branches. So the first run is short, and only sets the length of the next.

#ifndef FDO_RECORD_SAMPLING_SPEEDOMETER_H_
#define FDO_RECORD_SAMPLING_SPEEDOMETER_H_

#include <chrono>
#include <cstddef>
#include <optional>

namespace fdo {

class Speedometer {
 public:
  using Duration = std::chrono::nanoseconds;

  // `ahead` is the number of predicted branches that the thread has yet to take.
  Duration NextRun(size_t ahead) const;
  bool WantsAnotherRun(size_t ahead) const;

  // A run that ended within the prediction, and one that ended outside it. The times are without
  // the cost of the stop.
  void Add(size_t branches, Duration spent);
  void AddOverrun(size_t ahead, Duration spent);

  std::optional<double> speed() const;

 private:
  struct Run {
    size_t branches = 0;
    Duration time{0};

    double speed() const { return static_cast<double>(branches) / time.count(); }
  };

  int runs_ = 0;
  std::optional<Run> warm_up_;
  Run total_;
};

// The speed of a whole recording, from those of its samples.
class MeanSpeed {
 public:
  // For a sample that stands for `time`, in any unit.
  void Add(bool fits_caches, std::optional<double> speed, double time);

  // Nothing unless it is known well. CPU time alone is then the better measure of work.
  std::optional<double> value() const;

 private:
  double all_time_ = 0;
  double time_out_of_caches_ = 0;
  double time_ = 0;  // These are of the samples that have a speed.
  double squared_times_ = 0;
  double speeds_ = 0;
  double squared_speeds_ = 0;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_SPEEDOMETER_H_
