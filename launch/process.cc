#include "launch/process.h"

#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/error.h"

namespace fdo {
namespace {

constexpr int kStatusIfNotRun = 127;

volatile std::sig_atomic_t caught_signal = 0;
volatile std::sig_atomic_t running_child = 0;

void PassSignalOn(int signal) {
  caught_signal = signal;
  if (running_child != 0) kill(running_child, signal);
}

void CatchEndingSignals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, PassSignalOn) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

std::vector<char*> ArgvOf(const std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  return argv;
}

[[noreturn]] void FailToRun(const std::string& program, int error) {
  Fail(program, ": cannot be run: ", ErrnoText(error), "; name the compiler after fdo_cc's flags");
}

}  // namespace

Scratch::Scratch() {
  CatchEndingSignals();
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("fdo_cc", path)) {
    Fail("cannot make a temporary directory: ", error.message(), "; set TMPDIR");
  }
  path_ = std::filesystem::absolute(path.c_str());
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Finished RunQuietly(const std::vector<std::string>& words) {
  // A parent that ignores it would have us lose the status.
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailToRun(words[0], errno);
  const std::vector<char*> argv = ArgvOf(words);
  const pid_t child = fork();
  if (child < 0) FailToRun(words[0], errno);
  if (child == 0) {
    // Or else a compiler could wait for ever for a LateFile.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDERR_FILENO);
    execvp(argv[0], argv.data());
    std::perror(argv[0]);
    _exit(kStatusIfNotRun);
  }
  close(ends[1]);
  running_child = child;
  Finished finished;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    finished.messages.append(buffer.data(), size);
  }
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  running_child = 0;
  if (caught_signal != 0) throw Signalled{caught_signal};
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return finished;
}

int Show(const Finished& finished) {
  std::fwrite(finished.messages.data(), 1, finished.messages.size(), stderr);
  return finished.status;
}

void BecomeProgram(const std::vector<std::string>& words) {
  execvp(words[0].c_str(), ArgvOf(words).data());
  FailToRun(words[0], errno);
}

std::string ResolveProgram(const std::string& program) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(program);
  if (!path) FailToRun(program, path.getError().value());
  return std::filesystem::weakly_canonical(*path);
}

std::string WorkingDirectory() {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::current_path(path)) {
    Fail("cannot find the current directory: ", error.message(), "; change to one that exists");
  }
  return std::string(path);
}

}  // namespace fdo
