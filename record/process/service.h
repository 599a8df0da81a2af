// Processes that were running before us: named ones with their descendants, or a control group's.

#ifndef FDO_RECORD_PROCESS_SERVICE_H_
#define FDO_RECORD_PROCESS_SERVICE_H_

#include <map>
#include <string>
#include <vector>

#include "record/process/target.h"

namespace fdo {

class Service : public Target {
 public:
  // Takes `pids` or `cgroup`. `instead` is the command to suggest if tracing is forbidden.
  Service(Front& front, const std::vector<pid_t>& pids, const std::string& cgroup,
          const std::string& instead);

  std::vector<ThreadStatus> Threads() override;

 private:
  // By id. The start time tells whether the id has passed to a stranger.
  using Processes = std::map<pid_t, uint64_t>;

  void OnSignal(const Front::Signal& signal) override;
  void LookForChanges() override;

  std::string cgroup_;  // Its directory.
  Processes named_;
  Processes family_;  // With the descendants, which stay when they are orphaned.
  Clock::time_point next_look_;
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_SERVICE_H_
