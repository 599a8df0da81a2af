#include "optimize/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/mapped_file.h"

namespace fdo {
namespace {

// Each command leads a process group, so that one signal reaches all that it started.
std::atomic<pid_t> running_group;
std::atomic<bool> interrupted;
std::atomic<bool> timed_out;

void SignalCommand(int signal) {
  const int saved = errno;
  if (const pid_t group = running_group; group > 0) kill(-group, signal);
  errno = saved;
}

void Handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

pid_t Start(std::string command, const Streams& streams) {
  constexpr int kReplace = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!streams.log.empty()) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, streams.log.c_str(), kReplace, 0666);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  }
  if (!streams.output.empty()) {
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, streams.output.c_str(), kReplace, 0666);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words = {shell.data(), flag.data(), command.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, shell.c_str(), &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) Fail(streams.log, ": cannot start a shell that writes here: ", ErrnoText(error));
  return pid;
}

// The shell ends before what it started, and a compiler that still runs may yet write or delete.
void EndGroup(pid_t group) {
  for (int i = 0; i < 200 && kill(-group, 0) == 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(-group, SIGKILL);
}

Outcome RunGroup(const std::function<pid_t()>& start_leader, unsigned limit_seconds) {
  if (interrupted) throw Interrupted();
  timed_out = false;
  Handle(SIGALRM, [](int) {
    timed_out = true;
    SignalCommand(SIGKILL);
  });
  const auto start = std::chrono::steady_clock::now();
  const pid_t pid = start_leader();
  running_group = pid;
  if (interrupted) SignalCommand(SIGTERM);
  alarm(limit_seconds);
  int status = 0;
  rusage usage{};
  const bool waited = wait4(pid, &status, 0, &usage) == pid;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  alarm(0);
  running_group = 0;
  if (interrupted) {
    EndGroup(pid);
    throw Interrupted();
  }
  if (!waited) Fail("cannot wait for a command: ", ErrnoText(), "; do not ignore SIGCHLD");

  Outcome outcome{"", elapsed.count(), CpuSeconds(usage)};
  if (timed_out) {
    outcome.failure = StrCat("no end after ", limit_seconds, " s");
  } else if (WIFSIGNALED(status)) {
    outcome.failure = strsignal(WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    outcome.failure = StrCat("exit status ", WEXITSTATUS(status));
  }
  return outcome;
}

}  // namespace

std::string FindProgram(const std::vector<std::string>& names) {
  const char* path = std::getenv("PATH");
  for (const std::string& name : names) {
    for (const std::string_view directory : Split(path == nullptr ? "" : path, ':')) {
      if (access(StrCat(directory, '/', name).c_str(), X_OK) == 0) return name;
    }
  }
  return "";
}

std::string FindCompanion(const std::string& name) {
  const auto tools = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& folder : {tools, tools.parent_path() / "lib/fdo-tools"}) {
    if (IsRegularFile(folder / name)) return folder / name;
  }
  Fail(name, ": is missing from ", tools.native(), "; install all of fdo-tools");
}

void CatchInterruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    // As under nohup.
    if (std::signal(signal, SIG_IGN) == SIG_IGN) continue;
    Handle(signal, [](int) { SignalCommand(interrupted.exchange(true) ? SIGKILL : SIGTERM); });
  }
}

double CpuSeconds(const rusage& usage) {
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

Outcome RunShell(const std::string& command, const Streams& streams, unsigned limit_seconds) {
  return RunGroup([&] { return Start(command, streams); }, limit_seconds);
}

Outcome RunForked(const std::function<void()>& work, unsigned limit_seconds) {
  const auto start = [&] {
    const pid_t pid = fork();
    if (pid < 0) Fail("cannot start a process: ", ErrnoText(), "; free some memory");
    setpgid(pid, 0);
    if (pid > 0) return pid;
    work();
    _exit(0);
  };
  return RunGroup(start, limit_seconds);
}

Outcome RunEvenIfInterrupted(const std::string& command, const Streams& streams) {
  const bool was_interrupted = interrupted.exchange(false);
  Outcome outcome = RunShell(command, streams);
  if (was_interrupted) interrupted = true;
  return outcome;
}

Orphans::Orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }
Orphans::~Orphans() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

std::optional<double> Orphans::WaitForAll() {
  double seconds = 0;
  for (int naps = 0; naps < 1000;) {
    rusage usage{};
    const pid_t ended = wait4(-1, nullptr, WNOHANG, &usage);
    if (ended < 0) return seconds;
    if (ended > 0) {
      seconds += CpuSeconds(usage);
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++naps;
    }
  }
  return std::nullopt;
}

std::string LogTail(const std::string& log) {
  if (log.empty()) return "";
  constexpr size_t kBytes = 8000;
  constexpr size_t kLines = 30;
  const MappedFile file(log);
  const std::string_view all = file.bytes();
  const auto lines = Split(all.substr(all.size() - std::min(all.size(), kBytes)), '\n');
  std::string tail;
  for (size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i) {
    if (!Trim(lines[i]).empty()) StrAppend(tail, "\n    ", Printable(lines[i]));
  }
  return tail;
}

}  // namespace fdo
