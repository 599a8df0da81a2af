// What /proc and the kernel tell about another process. A process may vanish at any moment, so
// nothing here fails: the answer is then empty.

#ifndef FDO_RECORD_PROCESS_PROC_H_
#define FDO_RECORD_PROCESS_PROC_H_

#include <sys/types.h>

#include <chrono>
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
  bool shared = false;
  std::string path;
};

// In address order.
using Regions = std::vector<MemoryRegion>;

// The file `name` in the thread's directory.
std::string ReadProcFile(pid_t tid, std::string_view name);

Regions ReadRegions(pid_t tid);
const MemoryRegion* FindRegion(const Regions& regions, RuntimeAddress address);

// Returns the number of bytes read, which is short where a page is not readable.
size_t ReadMemory(pid_t tid, RuntimeAddress address, void* out, size_t size);

// For the kernel's special pages, which ReadMemory refuses and which may fault when touched.
size_t ReadOwnMemory(RuntimeAddress address, void* out, size_t size);

pid_t ProcessOf(pid_t tid);
RuntimeAddress EntryPoint(pid_t tid);
bool IsTracedByUs(pid_t tid);

// Signal N is bit N - 1.
uint64_t PendingSignals(pid_t tid);
bool CatchesSignal(pid_t tid, int signal);
bool IgnoresSignal(pid_t tid, int signal);

// The time that the thread has run, which is exact only while it is stopped. Zero if unknown.
std::chrono::nanoseconds CpuTime(pid_t tid);

// The threads of our descendants that are running, or waiting for a processor.
std::vector<ThreadId> ListRunningDescendants();

}  // namespace fdo

#endif  // FDO_RECORD_PROCESS_PROC_H_
