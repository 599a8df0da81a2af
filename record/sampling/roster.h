// Chooses the thread to sample.
//
// Listing every thread of a large service costs more than a sample does. So the list is renewed
// only as often as the budget allows, and in between only the threads that have lately run are
// looked at.

#ifndef FDO_RECORD_SAMPLING_ROSTER_H_
#define FDO_RECORD_SAMPLING_ROSTER_H_

#include <optional>
#include <random>
#include <unordered_map>

#include "record/process/target.h"
#include "record/sampling/work_meter.h"

namespace fdo {

class Roster {
 public:
  struct Choice {
    ThreadStatus thread;
    size_t running;  // How many there were to choose from.
    bool lives_in_kernel;
    bool was_spared;  // Lately.
  };

  Roster(Target& target, double overhead);

  // The CPU time that the target has spent in its own code since the last call, or the beginning.
  Duration TakeWork();

  // One of the running threads, each as likely as any other.
  std::optional<Choice> Choose(std::mt19937_64& random);

  // Leaves alone, for twice as long as last time, a thread whose sample disturbed others. A
  // restarted call begins its timeout afresh, and must get the time to reach it.
  void Rest(pid_t tid);

  // Its sample was not taken, as that could have disturbed others.
  void NoteSpared(pid_t tid) { threads_[tid].last_spared = Clock::now(); }

 private:
  struct Entry {
    ThreadStatus status;
    Clock::time_point last_active = {};
    // The ticks when `lives_in_kernel` was last judged.
    uint64_t user_ticks = 0;
    uint64_t system_ticks = 0;
    bool lives_in_kernel = true;
    std::optional<Clock::time_point> last_spared = {};
    Duration rest{0};
    Clock::time_point rests_until = {};

    void Update(const ThreadStatus& now, Clock::time_point time);
  };

  void Renew(Clock::time_point now);

  Target& target_;
  double overhead_;
  std::unordered_map<pid_t, Entry> threads_;
  Clock::time_point next_renewal_;
  WorkMeter meter_;
};

}  // namespace fdo

#endif  // FDO_RECORD_SAMPLING_ROSTER_H_
