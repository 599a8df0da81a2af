// A command that we start. The tracer is its parent, and stands between it and whoever started us.

#ifndef FDO_RECORD_PROCESS_PROGRAM_H_
#define FDO_RECORD_PROCESS_PROGRAM_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "record/process/target.h"

namespace fdo {

class Program : public Target {
 public:
  // Makes its process, which waits to be started. `instead` is the command to suggest if tracing is
  // forbidden.
  Program(Front& front, const std::vector<std::string>& command, const std::string& instead);

  void Start();

  // Leaves it traced by the calling thread, and stopped at the end of its exec.
  void StartTraced();

  pid_t pid() const { return pid_; }

  // Whether the user has asked for an end after the program's own, while its children run on.
  bool interrupted() const { return interrupted_; }

  // After StartTraced: the next stop or end of a traced thread or a child, within `timeout`.
  std::optional<ThreadEvent> Wait(Duration timeout);

  std::vector<ThreadStatus> Threads() override;
  void WaitForEnd() override;

 private:
  void OnSignal(const Front::Signal& signal) override;
  void LookForChanges() override;

  [[noreturn]] void FailToTrace(const std::string& cause) const;
  [[noreturn]] void FailToRun(int error);
  std::optional<ThreadEvent> Poll();
  void OnStop(int signal);
  void OnContinue();
  bool GiveTerminal() const;
  void KeepInStepWithFront();
  bool LeadsGroupInOurPlace() const;

  std::string name_;
  std::string instead_;
  pid_t pid_ = 0;
  FileDescriptor gate_;        // A byte lets the process go on to its exec.
  FileDescriptor exec_error_;  // Gives errno, or its end once the exec has succeeded.
  bool traced_ = false;
  bool interrupted_ = false;

  std::map<int, std::pair<Clock::time_point, Front::Signal>> sent_to_group_;
  int stopped_by_ = 0;  // A signal, or zero while it runs.
  bool forwarded_stop_ = false;
  bool differed_from_front_ = false;
  Clock::time_point next_look_at_front_ = Clock::now() + std::chrono::milliseconds(100);
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_PROGRAM_H_
