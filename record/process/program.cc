#include "record/process/program.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include "base/error.h"

namespace fdo {
namespace {

using namespace std::chrono_literals;

std::pair<FileDescriptor, FileDescriptor> Pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) Fail("cannot make a pipe: ", ErrnoText(), "; raise ulimit -n");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

bool IsStopSignal(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace

Program::Program(Front& front, const std::vector<std::string>& command, const std::string& instead)
    : Target(front), name_(command[0]), instead_(instead) {
  // Orphans remain our descendants, so that we can find them and may trace them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  auto [gate, gate_opener] = Pipe();
  auto [error_reader, error_writer] = Pipe();
  pid_ = ForkOrFail();
  if (pid_ == 0) {
    gate_opener.Close();
    char go = 0;
    if (read(gate.get(), &go, 1) != 1) _exit(0);
    front_.RestoreSignals();
    execvp(arguments[0], arguments.data());
    const char error = static_cast<char>(errno);
    error_writer.WriteAll({&error, 1});
    _exit(error);
  }
  gate_ = std::move(gate_opener);
  exec_error_ = std::move(error_reader);
  CloseInheritedFiles();
}

void Program::FailToTrace(const std::string& cause) const {
  Fail("cannot trace ", name_, ": ", cause,
       "; ptrace is forbidden here, or another tracer has the program. Allow it "
       "(kernel.yama.ptrace_scope at most 1; in a container, --cap-add=SYS_PTRACE), or use: ",
       instead_);
}

void Program::FailToRun(int error) {
  ended_ = true;
  Fail(name_, ": cannot run: ", ErrnoText(error),
       "; name an executable file, with ./ if it is in this directory");
}

void Program::Start() {
  if (const std::string cause = ObstacleToTracing(pid_); !cause.empty()) FailToTrace(cause);
  gate_.WriteAll("g");
  gate_.Close();
  if (unsigned char error = 0; read(exec_error_.get(), &error, 1) == 1) FailToRun(error);
}

void Program::StartTraced() {
  if (!Ptrace(PTRACE_SEIZE, pid_, nullptr, uint64_t{PTRACE_O_TRACEEXEC})) FailToTrace(ErrnoText());
  traced_ = true;
  gate_.WriteAll("g");
  gate_.Close();
  ThreadEvent event{pid_};
  while (waitpid(pid_, &event.status, 0) == pid_ && !event.ended()) {
    if (event.ptrace_event() == PTRACE_EVENT_EXEC) return;
    Resume(PTRACE_CONT, pid_, event.signal_to_deliver());
  }
  FailToRun(WIFEXITED(event.status) ? WEXITSTATUS(event.status) : EINTR);
}

std::vector<ThreadStatus> Program::Threads() {
  return ListThreads(ChildrenOf(getpid()), /*descendants=*/true);
}

std::optional<ThreadEvent> Program::Wait(Duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  do {
    if (const std::optional<ThreadEvent> event = Poll()) return event;
    KeepInStepWithFront();
    Doze(deadline - Clock::now());
  } while (Clock::now() < deadline);
  return Poll();
}

void Program::WaitForEnd() {
  gate_.Close();
  traced_ = false;
  Idle(Clock::time_point::max());
}

void Program::LookForChanges() {
  while (Poll()) {
  }
  KeepInStepWithFront();
}

std::optional<ThreadEvent> Program::Poll() {
  // A process has one report of being continued. That of a traced one belongs to its own parent.
  const int changes = WEXITED | WSTOPPED | WNOHANG | __WALL | (traced_ ? 0 : WCONTINUED);
  while (true) {
    siginfo_t change{};
    if (waitid(P_ALL, 0, &change, changes) != 0 || change.si_pid == 0) return std::nullopt;
    const bool is_program = change.si_pid == pid_ && !ended_;
    if (change.si_code == CLD_STOPPED || change.si_code == CLD_CONTINUED) {
      if (is_program) change.si_code == CLD_STOPPED ? OnStop(change.si_status) : OnContinue();
      continue;
    }
    const ThreadEvent event = ThreadEvent::Of(change);
    if (!is_program) return event;
    event.is_job_control_stop() ? OnStop(event.signal()) : OnContinue();
    ended_ = event.ended();
    if (ended_) front_.EndWith(event.status);
    return event;
  }
}

// The shell watches only the front, which therefore stops and goes on with the program.
void Program::OnStop(int signal) {
  if ((signal == SIGTTIN || signal == SIGTTOU) && GiveTerminal()) return;
  stopped_by_ = signal;
  differed_from_front_ = false;
  front_.Stop(signal);
}

void Program::OnContinue() {
  if (std::exchange(stopped_by_, 0) != 0) differed_from_front_ = false;
  front_.Continue();
}

// Started alone, the program would have led the job's process group, and setpgid(0, 0) would have
// changed nothing.
bool Program::LeadsGroupInOurPlace() const {
  return getpgrp() == front_.pid() && getpgid(pid_) == pid_;
}

bool Program::GiveTerminal() const {
  const FileDescriptor terminal(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return LeadsGroupInOurPlace() && tcgetpgrp(terminal.get()) == getpgrp() &&
         tcsetpgrp(terminal.get(), pid_) == 0 && kill(-pid_, SIGCONT) == 0;
}

// The front cannot pass SIGSTOP on, and it misses a stop that comes right after a SIGCONT. Two
// looks tell either from a job that is just being continued.
void Program::KeepInStepWithFront() {
  if (ended_ || Clock::now() < next_look_at_front_) return;
  next_look_at_front_ = Clock::now() + 100ms;
  const char front = ReadStatus({front_.pid(), front_.pid()}).state;
  const bool differs = front == (stopped_by_ != 0 ? 'S' : 'T');
  if (!std::exchange(differed_from_front_, differs) || !differs) return;
  if (stopped_by_ != 0) return front_.Stop(stopped_by_);
  kill(pid_, SIGSTOP);
  forwarded_stop_ = true;
}

// What is sent to the whole process group, as Ctrl-C is, reaches the tracer ahead of its relayed
// copy. It has then reached the program by itself, unless that has left the group.
void Program::OnSignal(const Front::Signal& signal) {
  const int number = signal.number;
  if (!signal.relayed) {
    sent_to_group_[number] = {Clock::now(), signal};
    return;
  }
  const auto original = sent_to_group_.extract(number);
  if (ended_) {
    interrupted_ |= number == SIGINT || number == SIGTERM || number == SIGQUIT;
    return;
  }
  const bool for_group = original && Clock::now() - original.mapped().first < 1s;
  const bool undoes_our_stop = number == SIGCONT && std::exchange(forwarded_stop_, false);
  const bool to_its_group = for_group && LeadsGroupInOurPlace();
  if (for_group && !to_its_group && !undoes_our_stop &&
      (getpgid(pid_) == getpgrp() || original.mapped().second.from_terminal)) {
    return;
  }
  forwarded_stop_ |= IsStopSignal(number);
  kill(to_its_group ? -pid_ : pid_, number);
}

}  // namespace fdo
