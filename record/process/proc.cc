#include "record/process/proc.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <filesystem>

#include "base/byte_cursor.h"
#include "base/file_descriptor.h"
#include "base/text.h"

namespace fdo {
namespace {

std::string StatusField(pid_t tid, std::string_view name) {
  const std::string status = ReadProcFile(tid, "status");
  const size_t at = status.find(StrCat('\n', name, ':'));
  if (at == std::string::npos) return {};
  const size_t start = at + name.size() + 2;
  return std::string(Trim(status.substr(start, status.find('\n', start) - start)));
}

uint64_t SignalSet(pid_t tid, std::string_view name) {
  return ParseHex(StatusField(tid, name)).value_or(0);
}

bool IsInSignalSet(pid_t tid, std::string_view set, int signal) {
  return (SignalSet(tid, set) >> (signal - 1) & 1) != 0;
}

}  // namespace

std::string ReadProcFile(pid_t tid, std::string_view name) {
  const std::string path = StrCat("/proc/", tid, "/task/", tid, '/', name);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char buffer[4096];
  for (ssize_t size; (size = read(file.get(), buffer, sizeof buffer)) > 0;) {
    text.append(buffer, size);
  }
  return text;
}

Regions ReadRegions(pid_t tid) {
  Regions regions;
  const std::string maps = ReadProcFile(tid, "maps");
  for (std::string_view line : Split(maps, '\n')) {
    const std::vector<std::string_view> ends = Split(TakeWord(line), '-');
    const std::string_view permissions = TakeWord(line);
    if (ends.size() != 2 || permissions.size() != 4) continue;
    MemoryRegion& region = regions.emplace_back();
    region.addresses = {ParseHex(ends[0]).value_or(0), ParseHex(ends[1]).value_or(0)};
    region.writable = permissions[1] == 'w';
    region.executable = permissions[2] == 'x';
    region.shared = permissions[3] == 's';
    region.offset = ParseHex(TakeWord(line)).value_or(0);
    TakeWord(line);  // The device.
    region.inode = ParseDecimal(TakeWord(line)).value_or(0);
    region.path = Trim(line);
  }
  return regions;
}

const MemoryRegion* FindRegion(const Regions& regions, RuntimeAddress address) {
  const auto after = std::ranges::upper_bound(
      regions, address, {}, [](const MemoryRegion& region) { return region.addresses.end; });
  return after != regions.end() && after->addresses.Contains(address) ? &*after : nullptr;
}

size_t ReadMemory(pid_t tid, RuntimeAddress address, void* out, size_t size) {
  const iovec ours{out, size};
  const iovec theirs{std::bit_cast<void*>(address), size};
  return std::max<ssize_t>(process_vm_readv(tid, &ours, 1, &theirs, 1, 0), 0);
}

pid_t ProcessOf(pid_t tid) { return ParseDecimal(StatusField(tid, "Tgid")).value_or(tid); }

RuntimeAddress EntryPoint(pid_t tid) {
  const std::string vector = ReadProcFile(tid, "auxv");
  for (size_t at = 0; at + 16 <= vector.size(); at += 16) {
    if (Load<uint64_t>(&vector[at]) == AT_ENTRY) return Load<uint64_t>(&vector[at + 8]);
  }
  return 0;
}

bool IsTracedByUs(pid_t tid) { return StatusField(tid, "TracerPid") == StrCat(getpid()); }

uint64_t PendingSignals(pid_t tid) { return SignalSet(tid, "SigPnd") | SignalSet(tid, "ShdPnd"); }

bool CatchesSignal(pid_t tid, int signal) { return IsInSignalSet(tid, "SigCgt", signal); }

bool IgnoresSignal(pid_t tid, int signal) {
  const bool by_default =
      signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
  return by_default ? !CatchesSignal(tid, signal) : IsInSignalSet(tid, "SigIgn", signal);
}

size_t ReadOwnMemory(RuntimeAddress address, void* out, size_t size) {
  const iovec source{std::bit_cast<void*>(address), size};
  const iovec destination{out, size};
  return std::max<ssize_t>(process_vm_writev(getpid(), &source, 1, &destination, 1, 0), 0);
}

std::chrono::nanoseconds CpuTime(pid_t tid) {
  const std::string statistics = ReadProcFile(tid, "schedstat");
  return std::chrono::nanoseconds(ParseDecimal(Split(statistics, ' ')[0]).value_or(0));
}

std::vector<ThreadId> ListRunningDescendants() {
  std::vector<ThreadId> running;
  std::vector<pid_t> unvisited;
  const auto add_children = [&](pid_t tid) {
    const std::string children = ReadProcFile(tid, "children");
    for (const std::string_view child : Split(children, ' ')) {
      if (const auto pid = ParseDecimal(child)) unvisited.push_back(*pid);
    }
  };
  add_children(getpid());
  while (!unvisited.empty()) {
    const pid_t pid = unvisited.back();
    unvisited.pop_back();
    std::error_code error;
    for (std::filesystem::directory_iterator entry(StrCat("/proc/", pid, "/task"), error), end;
         entry != end; entry.increment(error)) {
      const pid_t tid = ParseDecimal(BaseName(entry->path().native())).value_or(0);
      const std::string status = ReadProcFile(tid, "stat");
      const size_t name_end = status.rfind(')');
      if (name_end == std::string::npos) continue;
      if (status.compare(name_end, 3, ") R") == 0) running.push_back({pid, tid});
      add_children(tid);
    }
  }
  return running;
}

}  // namespace fdo
