#include "record/process/service.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace fdo {
namespace {

namespace fs = std::filesystem;

// systemctl and /proc/PID/cgroup give a path below the place where control groups are mounted.
std::string FindCgroup(const std::string& path) {
  for (const char* root :
       {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/systemd/"}) {
    if (access(StrCat(root, path, "/cgroup.procs").c_str(), R_OK) == 0) return root + path;
  }
  Fail(path,
       ": is not a control group; name a directory under /sys/fs/cgroup, or what "
       "`systemctl show -P ControlGroup UNIT` prints");
}

std::vector<pid_t> MembersOf(const std::string& cgroup) {
  std::string list = ReadKernelFile(cgroup + "/cgroup.procs");
  std::error_code error;
  for (fs::recursive_directory_iterator entry(cgroup, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().filename() == "cgroup.procs" && entry.depth() > 0) {
      list += ReadKernelFile(entry->path());
    }
  }
  std::vector<pid_t> members = ParseIds(list);
  std::erase_if(members, [](pid_t pid) { return pid == getpid() || pid == getppid(); });
  return members;
}

// A process lives on when its first thread has ended before the others.
bool IsAlive(const std::pair<const pid_t, uint64_t>& process) {
  const ThreadStatus leader = ReadStatus({process.first, process.first});
  return leader.start_time == process.second && (!leader.dead() || leader.threads > 1);
}

[[noreturn]] void FailToTrace(pid_t pid, const std::string& cause, const std::string& instead) {
  Fail("cannot trace process ", pid, ": ", cause,
       "; ptrace is forbidden here, or another tracer has the program. Run as root or with "
       "CAP_SYS_PTRACE (in a container, --cap-add=SYS_PTRACE), or as the process's user with "
       "kernel.yama.ptrace_scope=0. Or use: ",
       instead);
}

}  // namespace

Service::Service(Front& front, const std::vector<pid_t>& pids, const std::string& cgroup,
                 const std::string& instead)
    : Target(front) {
  CloseInheritedFiles();
  // What stops or kills the recorder's job must not catch the tracer with a thread in its hands.
  setpgid(0, 0);
  for (const pid_t id : pids) {
    const pid_t pid = ProcessOf(id);
    const std::vector<ThreadStatus> threads = ListThreads({pid}, /*descendants=*/false);
    if (threads.empty()) Fail("there is no process ", id, "; give --pid the id of a running one");
    const std::string cause = ObstacleToTracing(threads[0].id.tid);
    if (!cause.empty()) FailToTrace(pid, cause, instead);
    named_[pid] = ReadStatus({pid, pid}).start_time;
  }
  family_ = named_;
  if (cgroup.empty()) return;
  cgroup_ = FindCgroup(cgroup);
  const std::vector<pid_t> members = MembersOf(cgroup_);
  if (members.empty()) Fail(cgroup, ": the control group has no process; start the service first");
  if (std::ranges::none_of(members, [](pid_t pid) { return ObstacleToTracing(pid).empty(); })) {
    FailToTrace(members[0], ObstacleToTracing(members[0]), instead);
  }
}

std::vector<ThreadStatus> Service::Threads() {
  if (!cgroup_.empty()) return ListThreads(MembersOf(cgroup_), /*descendants=*/false);
  std::erase_if(family_, [](const auto& process) { return !IsAlive(process); });
  std::vector<pid_t> roots;
  for (const auto& [pid, start_time] : family_) roots.push_back(pid);
  std::vector<ThreadStatus> threads = ListThreads(std::move(roots), /*descendants=*/true);
  for (const ThreadStatus& thread : threads) {
    if (thread.id.tid == thread.id.pid) family_[thread.id.pid] = thread.start_time;
  }
  return threads;
}

void Service::LookForChanges() {
  if (Clock::now() < next_look_) return;
  next_look_ = Clock::now() + std::chrono::milliseconds(200);
  ended_ |= cgroup_.empty() ? std::ranges::none_of(named_, IsAlive) : MembersOf(cgroup_).empty();
}

void Service::OnSignal(const Front::Signal& signal) {
  if (signal.number == SIGTSTP) front_.Stop(SIGTSTP);
  if (signal.number == SIGCONT) front_.Continue();
  const bool hangs_up =
      signal.number == SIGHUP && (ReadSignals(getpid()).ignored & SignalBit(SIGHUP)) == 0;
  ended_ |=
      hangs_up || signal.number == SIGINT || signal.number == SIGTERM || signal.number == SIGQUIT;
}

}  // namespace fdo
