// What sampling costs the program, and how often it may therefore happen.

#ifndef FDO_RECORD_SAMPLING_BUDGET_H_
#define FDO_RECORD_SAMPLING_BUDGET_H_

#include <cstdint>
#include <map>

#include "record/process/clock.h"

namespace fdo {

// The mean of the values so far, and later of the last few dozen.
class MovingMean {
 public:
  explicit MovingMean(double guess) : mean_(guess) {}
  void Add(double value) { mean_ += (value - mean_) / (count_ = std::min(count_ + 1, 64)); }
  double value() const { return mean_; }

 private:
  double mean_;
  int count_ = 0;
};

// The lengths of the times for which a thread was stopped.
class Pauses {
 public:
  void Add(Duration pause);
  Duration longest() const { return longest_; }

  // A length that `share` of them did not exceed, rounded up to 10 microseconds.
  Duration Within(double share) const;

 private:
  std::map<Duration, uint64_t> counts_;
  uint64_t total_ = 0;
  Duration longest_{0};
};

// What the program loses besides the CPU time that the recorder uses.
struct Costs {
  Duration lost{0};
  Pauses pauses;

  // `own_cpu_time` is what the recorder used during the pause, which is counted already.
  void AddPause(Duration pause, Duration own_cpu_time);
};

// Keeps the costs below a share of the time for which the program runs undisturbed.
//
// Looks for a running thread are spaced as if each found one, so a service that is mostly idle
// loses no more of its busy time than any other. A cost beyond the usual becomes a debt, which
// lengthens the next gaps. Nothing is saved up for later.
class Budget {
 public:
  explicit Budget(double overhead);

  Duration MeanGap() const;

  void Earn(Duration undisturbed);
  void Charge(Duration cost);

  // As Charge, for a look that found a thread.
  void ChargeVisit(Duration cost);

 private:
  double aim_;
  MovingMean visit_{1e6};  // In nanoseconds, as is the balance.
  double balance_ = 0;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_BUDGET_H_
