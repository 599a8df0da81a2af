// Visits the target's running threads at random moments, and logs stacks in proportion to how often
// their code ran. Between visits nothing is traced.

#ifndef FDO_RECORD_SAMPLING_SAMPLER_H_
#define FDO_RECORD_SAMPLING_SAMPLER_H_

#include <array>
#include <optional>
#include <random>

#include "base/diagnostics.h"
#include "record/log/branch_log.h"
#include "record/sampling/budget.h"
#include "record/sampling/burst.h"
#include "record/sampling/roster.h"
#include "record/sampling/speed_estimator.h"
#include "record/sampling/speedometer.h"
#include "record/sampling/visit.h"

namespace fdo {

struct SamplingPolicy {
  double overhead = 0;  // As a fraction of the program's time.
  int plenty = 0;  // If not 0, samples get ever rarer after so many, as further ones add little.
  Duration max_pause{0};
  bool allows_eintr = false;
};

class Sampler {
 public:
  Sampler(Target& target, const SamplingPolicy& policy);

  // Samples until `deadline` or the target's end, and finishes `log` unless the target was
  // abandoned. With `skip_if_empty`, a log with no stacks is left unfinished. Returns whether it
  // was finished.
  bool Record(Clock::time_point deadline, BranchLog& log, bool skip_if_empty,
              Diagnostics& diagnostics);

 private:
  static constexpr size_t kLongestSeries = 12;

  // What belongs to one recording.
  struct Period {
    BranchLog& log;
    StackPool pool;
    MeanSpeed speed = {};
    Costs costs = {};
    Duration spent{0};
    Duration undisturbed{0};
    Duration set_aside{0};  // Has been charged in advance, for writing the stacks.
    uint64_t samples = 0;
    uint64_t branches = 0;
    uint64_t cut_short = 0;
    uint64_t refused = 0;
    uint64_t interrupted = 0;
    uint64_t spared = 0;
    uint64_t rests = 0;
  };

  void Look(TracingThread& tracer, Clock::time_point deadline, Period& period);
  void Sample(TracingThread& tracer, const Roster::Choice& choice, Duration gap, Period& period);
  std::vector<Visit> RunVisits(Hold& hold, Period& period);
  void Keep(const Visit& visit, const Burst& burst, double time, Period& period);
  void Rest(pid_t tid, Period& period);
  Duration TakeCost(Period& period);
  static void Report(const Period& period, Diagnostics& diagnostics);
  static void WarnOfGaps(const Period& period, Diagnostics& diagnostics);

  Target& target_;
  SamplingPolicy policy_;
  Budget budget_;
  Roster roster_;
  std::optional<Emulator> emulator_;  // Made for the first sample, as is the next.
  FileDescriptor timers_ready_;
  std::array<Burst, kLongestSeries> bursts_;
  std::mt19937_64 random_{std::random_device()()};
  int cpus_;
  SpeedEstimator speeds_;
  MovingMean near_kernel_{0};
  Duration sampled_{0};
  Duration charged_cpu_time_{0};
  Clock::time_point charged_until_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_SAMPLER_H_
