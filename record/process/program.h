// Starts the program to record, and stands between it and whoever started us.
//
// There are three processes. The one that the user started only passes signals on and ends as the
// program did. Its child, the tracer, is the program's parent and does the recording. So however
// the first is stopped or killed, the tracer can leave the program in good order.

#ifndef FDO_RECORD_PROCESS_PROGRAM_H_
#define FDO_RECORD_PROCESS_PROGRAM_H_

#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/process/tracee.h"

namespace fdo {

class Program {
 public:
  using Clock = std::chrono::steady_clock;

  // Returns only in the tracer, with the program traced and stopped at the end of its exec.
  // `instead` is the command to suggest if tracing is forbidden.
  Program(const std::vector<std::string>& command, const std::string& instead);

  pid_t pid() const { return pid_; }
  bool ended() const { return ended_; }

  // Whether the process that the user started is gone.
  bool abandoned() const { return getppid() != front_; }

  // The next stop or end of a traced thread or a child. Nothing once `deadline` has passed.
  std::optional<ThreadEvent> Wait(Clock::time_point deadline);

  // For when recording has failed. Lets go of any thread that still stops.
  void WaitForEnd();

 private:
  void SplitOffTracer();
  void Start(const std::vector<std::string>& command, const std::string& instead);
  std::optional<ThreadEvent> Poll();
  void MirrorJobControl(const siginfo_t& change);
  void AwaitSignal(Clock::duration timeout);

  pid_t front_ = getpid();
  pid_t pid_ = 0;
  bool ended_ = false;
  int* shared_status_ = nullptr;  // The program's, for the first process to end with.
  sigset_t original_mask_{};
  sighandler_t original_child_action_ = SIG_DFL;
  std::map<int, Clock::time_point> sent_to_group_;
  bool stopped_front_ = false;
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_PROGRAM_H_
