#include "record/process/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <cstring>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace fdo {
namespace {

// Carries the number of a signal for the program from the first process to the tracer.
int RelaySignal() { return SIGRTMAX; }

sigset_t AllSignals() {
  sigset_t signals;
  sigfillset(&signals);
  return signals;
}

pid_t Fork() {
  const pid_t pid = fork();
  if (pid < 0) Fail("cannot start a process: ", ErrnoText(), "; raise ulimit -u or free memory");
  return pid;
}

std::pair<FileDescriptor, FileDescriptor> Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) Fail("cannot make a pipe: ", ErrnoText(), "; raise ulimit -n");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

// The other end of a pipe must see it close when the program closes it. If the user left one of
// these closed, a file of our own may have its number.
void CloseInputAndOutput() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) {
    if (fcntl(fd, F_GETFD) == 0) close(fd);
  }
}

[[noreturn]] void EndAs(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  prctl(PR_SET_DUMPABLE, 0);  // Our core dump would replace the program's.
  std::signal(WTERMSIG(status), SIG_DFL);
  sigset_t others = AllSignals();
  sigdelset(&others, WTERMSIG(status));
  sigprocmask(SIG_SETMASK, &others, nullptr);
  raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

// Returns the tracer's status.
int RelaySignalsUntilEnd(pid_t tracer) {
  // The shell has to see this process stop.
  sigset_t relayed = AllSignals();
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&relayed, signal);
  sigprocmask(SIG_SETMASK, &relayed, nullptr);
  int status = 0;
  while (waitpid(tracer, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&relayed, nullptr);
    if (signal > 0 && signal != SIGCHLD) sigqueue(tracer, RelaySignal(), {.sival_int = signal});
  }
  return status;
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const std::string& instead) {
  const sigset_t all = AllSignals();
  sigprocmask(SIG_SETMASK, &all, &original_mask_);
  original_child_action_ = std::signal(SIGCHLD, SIG_DFL);
  SplitOffTracer();
  Start(command, instead);
}

void Program::SplitOffTracer() {
  void* shared =
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  shared_status_ = static_cast<int*>(shared);
  if (const pid_t tracer = Fork(); tracer != 0) {
    CloseInputAndOutput();
    const int status = RelaySignalsUntilEnd(tracer);
    if (WIFEXITED(status)) EndAs(status != 0 ? status : *shared_status_);
    Fail("the tracing process was killed by signal ", WTERMSIG(status),
         ", so there is no recording; the program may still be running. Record again");
  }
  // Under another name, the tracer is spared by whoever signals the recorder by name.
  prctl(PR_SET_NAME, "fdo-tracer");
  std::strncpy(program_invocation_name, "fdo-tracer", std::strlen(program_invocation_name));
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  // Orphans remain our descendants, so that we can find them and may trace them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void Program::Start(const std::vector<std::string>& command, const std::string& instead) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  auto [gate, gate_opener] = Pipe();
  pid_ = Fork();
  if (pid_ == 0) {
    gate_opener.Close();
    char go = 0;
    if (read(gate.get(), &go, 1) != 1) _exit(0);
    std::signal(SIGCHLD, original_child_action_);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    execvp(arguments[0], arguments.data());
    _exit(errno);
  }
  if (!Ptrace(PTRACE_SEIZE, pid_, nullptr, uint64_t{PTRACE_O_TRACEEXEC})) {
    Fail("cannot trace ", command[0], ": ", ErrnoText(),
         "; ptrace is forbidden here, or another tracer has the program. Allow it "
         "(kernel.yama.ptrace_scope at most 1; in a container, --cap-add=SYS_PTRACE), or use: ",
         instead);
  }
  gate_opener.WriteAll("g");
  CloseInputAndOutput();

  ThreadEvent event{pid_};
  while (waitpid(pid_, &event.status, 0) == pid_ && !event.ended()) {
    if (event.ptrace_event() == PTRACE_EVENT_EXEC) return;
    Resume(PTRACE_CONT, pid_, event.signal_to_deliver());
  }
  Fail(command[0],
       ": cannot run: ", ErrnoText(WIFEXITED(event.status) ? WEXITSTATUS(event.status) : EINTR),
       "; name an executable file, with ./ if it is in this directory");
}

std::optional<ThreadEvent> Program::Wait(Clock::time_point deadline) {
  do {
    if (const std::optional<ThreadEvent> event = Poll()) return event;
    AwaitSignal(std::max(deadline - Clock::now(), Clock::duration::zero()));
  } while (Clock::now() < deadline);
  return Poll();
}

void Program::WaitForEnd() {
  if (!ended_) Resume(PTRACE_DETACH, pid_);  // It may still be held at its exec.
  while (!ended_ && !abandoned()) {
    const std::optional<ThreadEvent> event = Wait(Clock::now() + std::chrono::seconds(1));
    if (event && !event->ended()) Resume(PTRACE_DETACH, event->tid, event->signal_to_deliver());
  }
}

std::optional<ThreadEvent> Program::Poll() {
  constexpr int kChanges = WEXITED | WSTOPPED | WCONTINUED | WNOHANG | __WALL;
  while (true) {
    siginfo_t change{};
    if (waitid(P_ALL, 0, &change, kChanges) != 0 || change.si_pid == 0) return std::nullopt;
    if (change.si_code == CLD_TRAPPED) return {{change.si_pid, W_STOPCODE(change.si_status)}};
    if (change.si_pid == pid_ && !ended_) MirrorJobControl(change);
    if (change.si_code == CLD_STOPPED || change.si_code == CLD_CONTINUED) continue;
    const int status = change.si_code == CLD_EXITED ? change.si_status << 8 : change.si_status;
    if (change.si_pid == pid_ && !std::exchange(ended_, true)) *shared_status_ = status;
    return {{change.si_pid, status}};
  }
}

// A program that suspends itself must give the terminal back to the shell, which watches only us.
void Program::MirrorJobControl(const siginfo_t& change) {
  const bool suspended = change.si_code == CLD_STOPPED && change.si_status == SIGTSTP;
  if (std::exchange(stopped_front_, suspended) == suspended || abandoned()) return;
  kill(front_, suspended ? SIGTSTP : SIGCONT);
}

// What is sent to the whole process group, as Ctrl-C is, reaches the program by itself. It also
// reaches the tracer, ahead of its relayed copy.
void Program::AwaitSignal(Clock::duration timeout) {
  const sigset_t all = AllSignals();
  const int64_t nanoseconds = std::chrono::nanoseconds(timeout).count();
  timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  siginfo_t info{};
  for (; sigtimedwait(&all, &info, &limit) > 0; limit = {}) {
    if (info.si_signo != RelaySignal() || info.si_pid != front_) {
      sent_to_group_[info.si_signo] = Clock::now();
      continue;
    }
    const auto original = sent_to_group_.extract(info.si_value.sival_int);
    const bool is_copy = original && Clock::now() - original.mapped() < std::chrono::seconds(1);
    if (!is_copy && !ended_) kill(pid_, info.si_value.sival_int);
  }
}

}  // namespace fdo
