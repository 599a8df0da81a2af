// When the recordings first saw each piece of code run.

#ifndef FDO_SAMPLES_FIRST_RUNS_H_
#define FDO_SAMPLES_FIRST_RUNS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "samples/sample.h"

namespace fdo {

struct Moment {
  uint64_t time = 0;  // The sample's.
  int32_t step = 0;   // Within its branch stack. The sampled instruction is at 0, the rest below.

  friend auto operator<=>(const Moment&, const Moment&) = default;
};

struct FirstRun {
  ElfAddress address = 0;
  Moment moment;
};

// What the counters of all workers and recordings share. It must outlive them.
class FirstRunLog {
 public:
  // Its counters count as flat ones do, with one more table lookup for each branch.
  CounterFactory factory();

  // In no order. An address may come several times, and then the earliest holds.
  std::vector<FirstRun> Take(size_t binary) { return std::move(by_binary_[binary]); }

 private:
  class Counter;

  std::mutex mutex_;
  std::map<size_t, std::vector<FirstRun>> by_binary_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_FIRST_RUNS_H_
