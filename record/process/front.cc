#include "record/process/front.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "base/error.h"

namespace fdo {
namespace {

// From the front it carries the number of a signal. From the tracer it asks the front to stop.
int MessageSignal() { return SIGRTMAX; }

sigset_t AllSignalsBut(int except = 0) {
  sigset_t signals;
  sigfillset(&signals);
  if (except != 0) sigdelset(&signals, except);
  return signals;
}

void BlockAllBut(int except = 0) {
  const sigset_t blocked = AllSignalsBut(except);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

[[noreturn]] void EndAs(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  prctl(PR_SET_DUMPABLE, 0);  // Our core dump would replace the program's.
  std::signal(WTERMSIG(status), SIG_DFL);
  BlockAllBut(WTERMSIG(status));
  raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

}  // namespace

pid_t ForkOrFail() {
  const pid_t pid = fork();
  if (pid < 0) Fail("cannot start a process: ", ErrnoText(), "; raise ulimit -u or free memory");
  return pid;
}

void CloseInheritedFiles() {
  std::vector<int> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    files.push_back(ParseDecimal(BaseName(entry->path().native())).value_or(STDERR_FILENO));
  }
  // Our own files are all marked to close on exec.
  for (const int fd : files) {
    if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0) close(fd);
  }
}

Front::Front() {
  const sigset_t all = AllSignalsBut();
  sigprocmask(SIG_SETMASK, &all, &original_mask_);
  original_child_action_ = std::signal(SIGCHLD, SIG_DFL);
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  shared_ = new (memory) Shared{};
  if (const pid_t tracer = ForkOrFail(); tracer != 0) {
    CloseInheritedFiles();
    const int status = RelaySignalsUntilEnd(tracer);
    if (WIFEXITED(status)) EndAs(status != 0 ? status : shared_->status.load());
    Fail("the tracing process was killed by signal ", WTERMSIG(status),
         ", so there is no recording; the program may still be running. Record again");
  }
  // Under another name, the tracer is spared by whoever signals the recorder by name.
  prctl(PR_SET_NAME, "fdo-tracer");
  std::strncpy(program_invocation_name, "fdo-tracer", std::strlen(program_invocation_name));
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
}

// Returns the tracer's status.
int Front::RelaySignalsUntilEnd(pid_t tracer) const {
  const sigset_t all = AllSignalsBut();
  int status = 0;
  while (waitpid(tracer, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&all, &info);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (info.si_code <= 0 && (info.si_pid == tracer || info.si_pid == pid_)) {
      if (signal == MessageSignal()) StopIfStillWanted();
      continue;
    }
    if (signal == SIGCONT) {
      shared_->stop_signal = 0;
      kill(tracer, SIGCONT);  // SIGSTOP for the job has stopped it too.
    }
    sigqueue(tracer, MessageSignal(), {.sival_int = signal});
  }
  return status;
}

// The signal is made pending before the last check, as SIGCONT cancels a pending one.
void Front::StopIfStillWanted() const {
  const int signal = shared_->stop_signal;
  if (signal == 0 || signal == SIGSTOP) return;
  std::signal(signal, SIG_DFL);
  kill(pid_, signal);
  if (shared_->stop_signal == 0) kill(pid_, SIGCONT);
  BlockAllBut(signal);
  BlockAllBut();
}

std::optional<Front::Signal> Front::AwaitSignal(Duration timeout) const {
  const sigset_t all = AllSignalsBut();
  const int64_t nanoseconds = std::max<int64_t>(timeout.count(), 0);
  const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  siginfo_t info{};
  if (sigtimedwait(&all, &info, &limit) <= 0) return std::nullopt;
  // The signal that has stopped the program may be waiting too, and SIGCONT would discard it.
  if (info.si_signo == SIGCHLD) return AwaitSignal({});
  if (info.si_pid != pid_) {
    if (info.si_signo == SIGCONT) shared_->stop_signal = 0;  // The whole job goes on.
    return {{info.si_signo, false, info.si_code == SI_KERNEL}};
  }
  if (info.si_signo != MessageSignal()) return std::nullopt;
  return {{info.si_value.sival_int, true, false}};
}

void Front::Stop(int signal) {
  if (shared_->stop_signal.exchange(signal) == signal || gone()) return;
  kill(pid_, signal == SIGSTOP ? SIGSTOP : MessageSignal());
}

// A front that the user has continued gets no second SIGCONT, which could undo the user's next
// stop.
void Front::Continue() {
  sigset_t pending;
  sigpending(&pending);
  const bool goes_on_already = sigismember(&pending, SIGCONT) == 1;
  if (shared_->stop_signal.exchange(0) != 0 && !goes_on_already && !gone()) kill(pid_, SIGCONT);
}

void Front::RestoreSignals() const {
  std::signal(SIGCHLD, original_child_action_);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace fdo
