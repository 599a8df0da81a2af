#ifndef FDO_RECORD_PROCESS_CLOCK_H_
#define FDO_RECORD_PROCESS_CLOCK_H_

#include <sys/resource.h>

#include <chrono>
#include <ctime>

namespace fdo {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

inline Duration ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// What all our threads have used.
inline Duration OwnCpuTime() { return ReadClock(CLOCK_PROCESS_CPUTIME_ID); }

// What the children that we have waited for have used in their own code.
inline Duration OwnChildrenUserTime() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec);
}

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_CLOCK_H_
