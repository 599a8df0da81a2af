// A private copy of a stopped process's memory, fetched page by page as it is needed.
//
// Neighbouring pages are neighbours in the copy too, and a page comes with the first bytes of the
// next. So an access needs only its first byte's page, whatever its size.

#ifndef FDO_RECORD_X86_SHADOW_MEMORY_H_
#define FDO_RECORD_X86_SHADOW_MEMORY_H_

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "record/process/clock.h"
#include "record/process/memory.h"
#include "record/x86/anonymous_memory.h"

namespace fdo {

class ShadowMemory {
 public:
  static constexpr uint64_t kPageSize = 4096;
  static constexpr size_t kMostPages = 2048;

  // `for_write_back` keeps the originals, and refuses memory that others may be writing or that the
  // program supplies itself.
  explicit ShadowMemory(bool for_write_back);

  // Turns to another thread. `regions` must last until the next call.
  void Open(pid_t tid, const Regions& regions);

  // Forgets every page. None is fetched after `deadline`.
  void Reset(Clock::time_point deadline);

  // Our copy of the byte at `address`. Null if it cannot be read, or there are too many pages.
  char* Find(RuntimeAddress address);

  // Whether Find has failed, since the Reset, for memory that the process can reach.
  bool refused() const { return refused_; }

  // Stores the changed bytes in the process: all, or none if it may not write one of them.
  bool WriteBack() const;

 private:
  struct Page {
    char* copy = nullptr;
    bool has_head = false;
    bool complete = false;
  };
  struct Fetched {
    RuntimeAddress address;
    char* copy;
    std::string original;
  };

  char* PlaceFor(RuntimeAddress page);
  size_t Read(RuntimeAddress address, char* out, size_t size) const;
  void Fetch(RuntimeAddress address, Page& page);

  bool for_write_back_;
  Regions own_regions_;
  pid_t tid_ = 0;
  const Regions* regions_ = nullptr;
  QuietReader reader_;
  Clock::time_point deadline_;
  std::unordered_map<RuntimeAddress, Page> pages_;
  std::vector<Fetched> fetched_;
  bool refused_ = false;

  // The address space is cut into chunks, which outlive a Reset because fresh pages are slow.
  std::unordered_map<uint64_t, AnonymousMemory> chunks_;
  std::unordered_set<RuntimeAddress> resident_;
  uint64_t chunk_phase_ = 0;
  bool hit_chunk_border_ = true;
};

}  // namespace fdo

#endif  // FDO_RECORD_X86_SHADOW_MEMORY_H_
