#include "record/proc.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>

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

bool IsInSignalSet(pid_t tid, std::string_view set, int signal) {
  return (ParseHex(StatusField(tid, set)).value_or(0) >> (signal - 1) & 1) != 0;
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

std::vector<MemoryRegion> ReadRegions(pid_t tid) {
  std::vector<MemoryRegion> regions;
  const std::string maps = ReadProcFile(tid, "maps");
  for (std::string_view line : Split(maps, '\n')) {
    const std::vector<std::string_view> ends = Split(TakeWord(line), '-');
    const std::string_view permissions = TakeWord(line);
    if (ends.size() != 2 || permissions.size() != 4) continue;
    MemoryRegion& region = regions.emplace_back();
    region.addresses = {ParseHex(ends[0]).value_or(0), ParseHex(ends[1]).value_or(0)};
    region.writable = permissions[1] == 'w';
    region.executable = permissions[2] == 'x';
    region.offset = ParseHex(TakeWord(line)).value_or(0);
    TakeWord(line);  // The device.
    region.inode = ParseDecimal(TakeWord(line)).value_or(0);
    region.path = Trim(line);
  }
  return regions;
}

const MemoryRegion* FindRegion(const std::vector<MemoryRegion>& regions, RuntimeAddress address) {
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

bool CatchesSignal(pid_t tid, int signal) { return IsInSignalSet(tid, "SigCgt", signal); }

}  // namespace fdo
