#include "record/process/memory.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "record/process/proc.h"

namespace fdo {
namespace {

bool NamesFaultHandler(std::string_view flags) {
  for (std::string_view flag = TakeWord(flags); !flag.empty(); flag = TakeWord(flags)) {
    if (flag == "um" || flag == "uw" || flag == "ui" || flag == "ur") return true;
  }
  return false;
}

// Reading a device's register can change the device.
bool MayBeDevice(std::string_view path) {
  if (path.starts_with("/dev/")) {
    return !path.starts_with("/dev/shm/") && !path.starts_with("/dev/zero") &&
           !path.starts_with("/dev/hugepages/");
  }
  return path.starts_with("/sys/") || path.starts_with("/proc/") || path.starts_with("anon_inode:");
}

}  // namespace

Regions ReadRegions(pid_t tid, bool find_fault_handlers) {
  Regions regions;
  const std::string maps = ReadProcFile(tid, find_fault_handlers ? "smaps" : "maps");
  for (std::string_view line : Split(maps, '\n')) {
    const std::string_view first = TakeWord(line);
    if (first == "VmFlags:" && !regions.empty()) {
      regions.back().has_fault_handler = NamesFaultHandler(line);
    }
    const size_t dash = first.find('-');
    const std::string_view permissions = TakeWord(line);
    if (dash == std::string_view::npos || permissions.size() != 4) continue;
    MemoryRegion& region = regions.emplace_back();
    region.addresses = {ParseHex(first.substr(0, dash)).value_or(0),
                        ParseHex(first.substr(dash + 1)).value_or(0)};
    region.readable = permissions[0] == 'r';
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

size_t ReadOwnMemory(RuntimeAddress address, void* out, size_t size) {
  const iovec source{std::bit_cast<void*>(address), size};
  const iovec destination{out, size};
  return std::max<ssize_t>(process_vm_writev(getpid(), &source, 1, &destination, 1, 0), 0);
}

// A debugger's ways of reading fail at a page that userfaultfd would have to fill.
QuietReader::QuietReader(pid_t tid, const Regions& regions)
    : tid_(tid),
      regions_(&regions),
      file_(open(StrCat("/proc/", tid, "/mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

size_t QuietReader::Read(RuntimeAddress address, char* out, size_t size) const {
  constexpr uint64_t kPage = 4096;
  if (!MayRead(address)) return 0;
  const size_t in_page = kPage - address % kPage;
  if (size > in_page && !MayRead(address + in_page)) size = in_page;
  if (!file_.valid()) return ReadMemory(tid_, address, out, size);
  return std::max<ssize_t>(pread(file_.get(), out, size, static_cast<off_t>(address)), 0);
}

bool QuietReader::MayRead(RuntimeAddress address) const {
  const MemoryRegion* region = FindRegion(*regions_, address);
  if (region == nullptr || !region->readable || MayBeDevice(region->path)) return false;
  // The file belongs to the program's user, so CAP_SYS_PTRACE alone does not open it.
  uint64_t word = 0;
  return file_.valid() || Ptrace(PTRACE_PEEKDATA, tid_, address, &word);
}

}  // namespace fdo
