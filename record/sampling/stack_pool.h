// Weighted branch stacks, held until the run has ended.
//
// Readers of perf.data count every stack once, so a weight has to become the chance of being
// written, or a number of copies. That scale is known only at the end. The pool thins itself in the
// same way as it fills, so neither memory nor the file grows with the length of the run.

#ifndef FDO_RECORD_SAMPLING_STACK_POOL_H_
#define FDO_RECORD_SAMPLING_STACK_POOL_H_

#include <memory>
#include <vector>

#include "record/log/branch_log.h"

namespace fdo {

struct StackOrigin {
  ThreadId thread;
  std::chrono::steady_clock::time_point time;
  std::shared_ptr<const ProcessCode> code;
};

class StackPool {
 public:
  // At most this many stacks are written, and twice as many held.
  explicit StackPool(size_t capacity) : capacity_(capacity) {}

  void Add(std::shared_ptr<const StackOrigin> origin, BranchStack stack, double weight);
  void WriteTo(BranchLog& log);

 private:
  struct Entry {
    std::shared_ptr<const StackOrigin> origin;
    BranchStack stack;
    double weight;
  };

  // Rounds the weights to whole multiples of a unit, `draws` in all, and returns the unit.
  double Resample(size_t draws);

  size_t capacity_;
  std::vector<Entry> entries_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_STACK_POOL_H_
