#include "record/process/proc.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <unordered_set>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace fdo {
namespace {

std::string_view Field(std::string_view status, std::string_view name) {
  const size_t at = status.find(StrCat('\n', name, ':'));
  if (at == std::string::npos) return {};
  status.remove_prefix(at + name.size() + 2);
  return Trim(status.substr(0, status.find('\n')));
}

pid_t IdField(pid_t tid, std::string_view name) {
  return ParseDecimal(Field(ReadProcFile(tid, "status"), name)).value_or(0);
}

ThreadStatus ParseStatus(ThreadId thread, const std::string& text) {
  constexpr uint64_t kForkedWithoutExec = 0x40;
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) return {thread};
  const std::vector<std::string_view> fields =
      Split(std::string_view(text).substr(name_end + 2), ' ');
  // By the numbers in proc(5).
  const auto field = [&](size_t number) {
    return number - 3 < fields.size() ? ParseDecimal(fields[number - 3]).value_or(0) : 0;
  };
  return {.id = thread,
          .state = text[name_end + 2],
          .forked_without_exec = (field(9) & kForkedWithoutExec) != 0,
          .user_ticks = field(14),
          .system_ticks = field(15),
          .children_user_ticks = field(16),
          .threads = field(20),
          .start_time = field(22)};
}

}  // namespace

std::string ReadKernelFile(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char buffer[4096];
  for (ssize_t size; (size = read(file.get(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, size);
  }
  return text;
}

std::string ReadProcFile(pid_t tid, std::string_view name) {
  return ReadKernelFile(StrCat("/proc/", tid, "/task/", tid, '/', name));
}

ThreadStatus ReadStatus(ThreadId thread) {
  return ParseStatus(thread,
                     ReadKernelFile(StrCat("/proc/", thread.pid, "/task/", thread.tid, "/stat")));
}

ThreadStatus ReadProcessStatus(pid_t pid) {
  return ParseStatus({pid, pid}, ReadKernelFile(StrCat("/proc/", pid, "/stat")));
}

SignalState ReadSignals(pid_t tid) {
  constexpr SignalSet kIgnoredByDefault =
      SignalBit(SIGCHLD) | SignalBit(SIGCONT) | SignalBit(SIGURG) | SignalBit(SIGWINCH);
  const std::string status = ReadProcFile(tid, "status");
  const auto set = [&](std::string_view name) { return ParseHex(Field(status, name)).value_or(0); };
  const SignalSet caught = set("SigCgt");
  const std::vector<std::string_view> queue = Split(Field(status, "SigQ"), '/');
  const uint64_t limit = ParseDecimal(queue.back()).value_or(0);
  return {.pending = set("SigPnd") | set("ShdPnd"),
          .blocked = set("SigBlk"),
          .caught = caught,
          .ignored = set("SigIgn") | (kIgnoredByDefault & ~caught),
          .room_in_queue = limit - std::min(ParseDecimal(queue.front()).value_or(0), limit)};
}

ScheduledTime ReadScheduledTime(pid_t tid) {
  const std::string text = ReadProcFile(tid, "schedstat");
  std::string_view rest = text;
  const Duration running(ParseDecimal(TakeWord(rest)).value_or(0));
  const Duration waiting(ParseDecimal(TakeWord(rest)).value_or(0));
  return {running, waiting, ParseDecimal(Trim(rest)).value_or(0)};
}

std::optional<SystemCall> SleepingCall(pid_t tid) {
  const std::string text = ReadProcFile(tid, "syscall");
  std::string_view rest = text;
  const std::optional<uint64_t> number = ParseDecimal(TakeWord(rest));
  if (!number) return std::nullopt;
  SystemCall call{*number};
  for (uint64_t& argument : call.arguments) argument = ParseHex(TakeWord(rest)).value_or(0);
  return call;
}

bool IsOnProcessor(pid_t tid) {
  const uint64_t begun = ReadScheduledTime(tid).turns;
  const std::string status = ReadProcFile(tid, "status");
  const auto count = [&](std::string_view name) {
    return ParseDecimal(Field(status, name)).value_or(0);
  };
  return begun == count("voluntary_ctxt_switches") + count("nonvoluntary_ctxt_switches") + 1;
}

bool HasSeccompFilter(pid_t tid) { return IdField(tid, "Seccomp") != 0; }

pid_t ProcessOf(pid_t tid) {
  const pid_t pid = IdField(tid, "Tgid");
  return pid != 0 ? pid : tid;
}

pid_t TracerOf(pid_t tid) { return IdField(tid, "TracerPid"); }

RuntimeAddress EntryPoint(pid_t tid) {
  const std::string vector = ReadProcFile(tid, "auxv");
  for (size_t at = 0; at + 16 <= vector.size(); at += 16) {
    if (Load<uint64_t>(&vector[at]) == AT_ENTRY) return Load<uint64_t>(&vector[at + 8]);
  }
  return 0;
}

std::vector<pid_t> ParseIds(std::string_view text) {
  std::vector<pid_t> ids;
  for (const std::string_view line : Split(text, '\n')) {
    for (const std::string_view word : Split(line, ' ')) {
      if (const uint64_t id = ParseDecimal(word).value_or(0); id != 0) ids.push_back(id);
    }
  }
  return ids;
}

std::vector<pid_t> ThreadsOf(pid_t pid) {
  std::vector<pid_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(StrCat("/proc/", pid, "/task"), error), end;
       entry != end; entry.increment(error)) {
    threads.push_back(ParseDecimal(BaseName(entry->path().native())).value_or(0));
  }
  return threads;
}

std::vector<pid_t> ChildrenOf(pid_t tid) { return ParseIds(ReadProcFile(tid, "children")); }

std::vector<ThreadStatus> ListThreads(std::vector<pid_t> processes, bool descendants) {
  std::vector<ThreadStatus> threads;
  std::unordered_set<pid_t> seen = {getpid(), getppid()};
  while (!processes.empty()) {
    const pid_t pid = processes.back();
    processes.pop_back();
    if (!seen.insert(pid).second) continue;
    for (const pid_t tid : ThreadsOf(pid)) {
      const ThreadStatus status = ReadStatus({pid, tid});
      if (status.dead()) continue;
      threads.push_back(status);
      if (!descendants) continue;
      for (const pid_t child : ChildrenOf(tid)) processes.push_back(child);
    }
  }
  return threads;
}

std::string ObstacleToTracing(pid_t tid) {
  // A request for a thread that we do not trace fails with ESRCH, unless a filter forbids ptrace.
  if (!Resume(PTRACE_CONT, tid) && errno != ESRCH) return ErrnoText();
  // Reading memory takes the same right as attaching. Address zero is then a fault.
  char byte = 0;
  const iovec ours{&byte, 1};
  const iovec theirs{nullptr, 1};
  if (process_vm_readv(tid, &ours, 1, &theirs, 1, 0) < 0 && errno != EFAULT) return ErrnoText();
  // Another recorder comes and goes, but a debugger stays.
  for (int looks = 0; TracerOf(tid) != 0; ++looks) {
    if (looks == 20) return StrCat("process ", TracerOf(tid), " traces it");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {};
}

}  // namespace fdo
