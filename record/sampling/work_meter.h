// Adds up the CPU time that a changing set of processes spends in its own code.
//
// It is the measure of a recording's work. The kernel's accounts hold it whatever the rate of the
// samples, however many attempts fail, and however long threads wait for a processor.

#ifndef FDO_RECORD_SAMPLING_WORK_METER_H_
#define FDO_RECORD_SAMPLING_WORK_METER_H_

#include <map>
#include <span>
#include <utility>

#include "record/process/proc.h"

namespace fdo {

class WorkMeter {
 public:
  // Takes the processes that live now, and the total of those that the recorder has waited for.
  // `now` counts from boot, as their start times do.
  void Update(std::span<const ThreadStatus> processes, Duration reaped_by_us, Duration now);

  // The time since the last call.
  Duration Take() { return std::exchange(work_, {}); }

 private:
  struct Times {
    Duration own{0};
    Duration children{0};
  };
  using Processes = std::map<std::pair<pid_t, uint64_t>, Times>;  // By id and start time.

  Processes known_;
  Duration last_update_ = Duration::max();
  Duration reaped_by_us_{0};
  Duration of_the_ended_{0};  // Is counted already, and will come again in their parents' accounts.
  Duration work_{0};
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_WORK_METER_H_
