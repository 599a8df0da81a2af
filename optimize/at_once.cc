#include "optimize/at_once.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "base/file_descriptor.h"
#include "base/text.h"
#include "optimize/shell.h"

namespace fdo {
namespace {

bool WriteSetting(const char* path, std::string_view text) {
  const FileDescriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return write(file.get(), text.data(), text.size()) > 0;
}

bool Redirect(int descriptor, const char* path, int flags) {
  return dup2(open(path, flags | O_CLOEXEC, 0666), descriptor) == descriptor;
}

bool Seal(const SealedRun& run) {
  for (const auto& [path, copy] : run.build.copies) {
    if (syscall(SYS_mount, copy.c_str(), path.c_str(), nullptr, MS_BIND, nullptr) != 0)
      return false;
  }
  const mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
  return syscall(SYS_mount_setattr, AT_FDCWD, "/", AT_RECURSIVE, &read_only, sizeof read_only) == 0;
}

pid_t StartSealed(const std::string& command, const SealedRun& run) {
  // Opened outside, since a mount with a file open for writing cannot be made read-only.
  if (!Redirect(STDOUT_FILENO, run.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC)) return -1;
  const std::string user = StrCat(geteuid(), ' ', geteuid(), " 1");
  const std::string group = StrCat(getegid(), ' ', getegid(), " 1");
  const auto pid = static_cast<pid_t>(
      syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | SIGCHLD, 0, 0, 0, 0));
  if (pid != 0) return pid;
  if (WriteSetting("/proc/self/uid_map", user) && WriteSetting("/proc/self/setgroups", "deny") &&
      WriteSetting("/proc/self/gid_map", group) && Seal(run)) {
    execl("/bin/sh", "/bin/sh", "-c", command.c_str(), nullptr);
  }
  _exit(1);
}

// In a process of its own. Writes the times only if all went well.
void Supervise(const std::string& command, std::span<const SealedRun> runs, int times) {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
      !Redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
      !Redirect(STDERR_FILENO, "/dev/null", O_WRONLY)) {
    return;
  }
  std::vector<pid_t> pids;
  for (const SealedRun& run : runs) pids.push_back(StartSealed(command, run));
  std::vector<double> seconds;
  for (const pid_t pid : pids) {
    int status = 0;
    rusage usage{};
    if (pid > 0 && wait4(pid, &status, 0, &usage) == pid && status == 0)
      seconds.push_back(CpuSeconds(usage));
  }
  if (waitpid(-1, nullptr, WNOHANG) >= 0 || seconds.size() < runs.size()) return;
  std::ignore = write(times, seconds.data(), seconds.size() * sizeof(double));
}

}  // namespace

std::vector<double> RunAtOnce(const std::string& command, std::span<const SealedRun> runs,
                              unsigned limit_seconds) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return {};
  const FileDescriptor reader(ends[0]);
  const FileDescriptor writer(ends[1]);
  RunForked([&] { Supervise(command, runs, writer.get()); }, limit_seconds);
  std::vector<double> seconds(runs.size());
  if (read(reader.get(), seconds.data(), seconds.size() * sizeof(double)) <= 0) return {};
  return seconds;
}

}  // namespace fdo
