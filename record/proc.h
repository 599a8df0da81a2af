// What /proc and the kernel tell about another process. A process may vanish at any moment, so
// nothing here fails: the answer is then empty.

#ifndef FDO_RECORD_PROC_H_
#define FDO_RECORD_PROC_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace fdo {

struct ThreadId {
  pid_t pid = 0;
  pid_t tid = 0;
};

struct MemoryRegion {
  AddressRange addresses;
  FileOffset offset = 0;
  uint64_t inode = 0;
  bool writable = false;
  bool executable = false;
  std::string path;
};

// The file `name` in the thread's directory.
std::string ReadProcFile(pid_t tid, std::string_view name);

// In address order.
std::vector<MemoryRegion> ReadRegions(pid_t tid);
const MemoryRegion* FindRegion(const std::vector<MemoryRegion>& regions, RuntimeAddress address);

// Returns the number of bytes read, which is short where a page is not readable.
size_t ReadMemory(pid_t tid, RuntimeAddress address, void* out, size_t size);

pid_t ProcessOf(pid_t tid);
bool CatchesSignal(pid_t tid, int signal);

}  // namespace fdo

#endif  // FDO_RECORD_PROC_H_
