// Splits the recorder into two processes.
//
// The front is the one that the user started. It only passes signals on, and stops and ends as it
// is told. Its child, the tracer, does the recording. So however the front is stopped or killed,
// the tracer can leave the program in good order.

#ifndef FDO_RECORD_PROCESS_FRONT_H_
#define FDO_RECORD_PROCESS_FRONT_H_

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <optional>

#include "record/process/clock.h"

namespace fdo {

class Front {
 public:
  struct Signal {
    int number;
    bool relayed;        // It was sent to the front, and not to the tracer.
    bool from_terminal;  // Known only if it was not relayed.
  };

  // Returns only in the tracer, with all signals blocked.
  Front();

  pid_t pid() const { return pid_; }
  bool gone() const { return getppid() != pid_; }

  // Returns early, with nothing, when a child or a traced thread has news.
  std::optional<Signal> AwaitSignal(Duration timeout) const;

  void Stop(int signal);
  void Continue();

  // How the front will end once the tracer has exited with 0, as a status from waitpid.
  void EndWith(int status) { shared_->status = status; }

  // For a child that is to become the program.
  void RestoreSignals() const;

 private:
  struct Shared {
    std::atomic<int> status;
    std::atomic<int> stop_signal;  // Zero while the front should run.
  };

  int RelaySignalsUntilEnd(pid_t tracer) const;
  void StopIfStillWanted() const;

  pid_t pid_ = getpid();
  Shared* shared_ = nullptr;
  sigset_t original_mask_{};
  sighandler_t original_child_action_ = SIG_DFL;
};

pid_t ForkOrFail();

// The other end of a pipe must see it close when the program closes it, and a lock must end. Only
// standard error stays, for our messages.
void CloseInheritedFiles();

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_FRONT_H_
