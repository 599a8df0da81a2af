#ifndef FDO_RECORD_PROCESS_CLOCK_H_
#define FDO_RECORD_PROCESS_CLOCK_H_

#include <chrono>
#include <ctime>

namespace fdo {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

// What all our threads have used.
inline Duration OwnCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_CLOCK_H_
