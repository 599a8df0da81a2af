// Another process's mappings and memory.

#ifndef FDO_RECORD_PROCESS_MEMORY_H_
#define FDO_RECORD_PROCESS_MEMORY_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/file_descriptor.h"

namespace fdo {

struct MemoryRegion {
  AddressRange addresses;
  FileOffset offset = 0;
  uint64_t inode = 0;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  bool shared = false;
  bool has_fault_handler = false;  // The program fills or protects it, through userfaultfd.
  uint64_t identity = 0;  // If not zero, a hash that all mappings of the same fixed code share.
  std::string path;
};

// In address order.
using Regions = std::vector<MemoryRegion>;

// Finding fault handlers is slow, as the kernel then also counts every page.
Regions ReadRegions(pid_t tid, bool find_fault_handlers = false);
const MemoryRegion* FindRegion(const Regions& regions, RuntimeAddress address);

// Returns the number of bytes read, which is short where a page is not readable. It waits for a
// page that the program has to supply.
size_t ReadMemory(pid_t tid, RuntimeAddress address, void* out, size_t size);

// For the kernel's special pages, which ReadMemory refuses and which may fault when touched.
size_t ReadOwnMemory(RuntimeAddress address, void* out, size_t size);

// Reads a stopped thread's memory without a trace: it neither touches a device, nor asks the
// program for a missing page, which a stopped thread could never supply.
class QuietReader {
 public:
  QuietReader() = default;
  // `regions` must outlast it.
  QuietReader(pid_t tid, const Regions& regions);

  // As ReadMemory, for at most two pages.
  size_t Read(RuntimeAddress address, char* out, size_t size) const;

 private:
  bool MayRead(RuntimeAddress address) const;

  pid_t tid_ = 0;
  const Regions* regions_ = nullptr;
  FileDescriptor file_;
};

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_MEMORY_H_
