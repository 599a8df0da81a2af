#include "record/sampling/work_meter.h"

#include <algorithm>

namespace fdo {

// What a process does after the last look at it, which for a short one is everything, shows only
// when its parent has waited for it.
void WorkMeter::Update(std::span<const ThreadStatus> processes, Duration reaped_by_us,
                       Duration now) {
  constexpr Duration kTick = std::chrono::milliseconds(10);
  Duration reaped = reaped_by_us - std::exchange(reaped_by_us_, reaped_by_us);
  Processes alive;
  for (const ThreadStatus& process : processes) {
    const std::pair key(process.id.pid, process.start_time);
    const Times times{kTick * process.user_ticks, kTick * process.children_user_ticks};
    const auto known = known_.extract(key);
    // One that has joined a control group brings a past that is not ours to count.
    const bool is_newborn = kTick * static_cast<int64_t>(process.start_time + 1) > last_update_;
    const Times before = known ? known.mapped() : is_newborn ? Times{} : times;
    work_ += times.own - before.own;
    reaped += times.children - before.children;
    alive[key] = times;
  }
  for (const auto& [key, times] : known_) of_the_ended_ += times.own + times.children;
  known_ = std::move(alive);
  last_update_ = now;
  const Duration again = std::min(reaped, of_the_ended_);
  of_the_ended_ -= again;
  work_ += reaped - again;
}

}  // namespace fdo
