#include "record/x86/shadow_memory.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

namespace fdo {
namespace {

constexpr uint64_t kHeadSize = 64;  // The widest operand.
constexpr uint64_t kChunkSize = 64 << 20;
// An EVEX displacement reaches up to two pages from the address that was looked up.
constexpr uint64_t kChunkMargin = 3 * ShadowMemory::kPageSize;

// Stretches of bytes to store in another process.
class Stores {
 public:
  void Add(RuntimeAddress address, const char* bytes, size_t size) {
    ours_.push_back({const_cast<char*>(bytes), size});
    theirs_.push_back({std::bit_cast<void*>(address), size});
  }

  bool Perform(pid_t tid) const {
    for (size_t at = 0; at < ours_.size(); at += IOV_MAX) {
      const size_t count = std::min<size_t>(IOV_MAX, ours_.size() - at);
      ssize_t size = 0;
      for (size_t i = at; i < at + count; ++i) size += ours_[i].iov_len;
      if (process_vm_writev(tid, &ours_[at], count, &theirs_[at], count, 0) != size) return false;
    }
    return true;
  }

 private:
  std::vector<iovec> ours_;
  std::vector<iovec> theirs_;
};

}  // namespace

ShadowMemory::ShadowMemory(bool for_write_back)
    : for_write_back_(for_write_back), own_regions_(ReadRegions(getpid())) {}

void ShadowMemory::Reset(Clock::time_point deadline) {
  deadline_ = deadline;
  pages_.clear();
  fetched_.clear();
  refused_ = false;
}

void ShadowMemory::Open(pid_t tid, const Regions& regions) {
  constexpr size_t kMostResidentPages = 1 << 14;
  constexpr size_t kMostChunks = 128;
  tid_ = tid;
  regions_ = &regions;
  if (!for_write_back_) reader_ = QuietReader(tid, regions);
  Reset({});
  if (hit_chunk_border_ || resident_.size() > kMostResidentPages || chunks_.size() > kMostChunks) {
    chunks_.clear();
    resident_.clear();
    chunk_phase_ += 0x1235 * kPageSize;  // Moves the borders, and keeps them off round addresses.
    hit_chunk_border_ = false;
  }
}

char* ShadowMemory::Find(RuntimeAddress address) {
  const RuntimeAddress start = address & -kPageSize;
  Page& page = pages_[start];
  if (!page.complete) Fetch(start, page);
  return page.complete ? page.copy + (address - start) : nullptr;
}

char* ShadowMemory::PlaceFor(RuntimeAddress page) {
  const uint64_t offset = (page + chunk_phase_) % kChunkSize;
  if (offset < kChunkMargin || offset >= kChunkSize - kChunkMargin) {
    hit_chunk_border_ = true;
    return nullptr;
  }
  resident_.insert(page);
  const uint64_t chunk = (page + chunk_phase_) / kChunkSize;
  return chunks_.try_emplace(chunk, kChunkSize).first->second.data() + offset;
}

size_t ShadowMemory::Read(RuntimeAddress address, char* out, size_t size) const {
  const MemoryRegion* region = FindRegion(*regions_, address);
  if (region == nullptr || !region->path.starts_with("[vvar")) {
    return for_write_back_ ? ReadMemory(tid_, address, out, size)
                           : reader_.Read(address, out, size);
  }
  // The clock's data cannot be read from outside, but we have the same pages.
  const auto own = std::ranges::find(own_regions_, region->path, &MemoryRegion::path);
  if (own == own_regions_.end()) return 0;
  return ReadOwnMemory(own->addresses.begin + (address - region->addresses.begin), out,
                       kPageSize - address % kPageSize);
}

void ShadowMemory::Fetch(RuntimeAddress address, Page& page) {
  const auto others_may_write = [&](RuntimeAddress where) {
    const MemoryRegion* region = for_write_back_ ? FindRegion(*regions_, where) : nullptr;
    return region != nullptr && ((region->shared && region->writable) || region->has_fault_handler);
  };
  const bool allowed = pages_.size() <= kMostPages && !others_may_write(address) &&
                       !others_may_write(address + kPageSize) && Clock::now() < deadline_;
  page.copy = allowed ? PlaceFor(address) : nullptr;
  refused_ |= page.copy == nullptr;
  if (page.copy == nullptr) return;
  Page& next = pages_[address + kPageSize];
  const size_t begin = page.has_head ? kHeadSize : 0;
  const size_t wanted = kPageSize + (next.has_head ? 0 : kHeadSize) - begin;
  const size_t size = Read(address + begin, page.copy + begin, wanted);
  if (begin + size < kPageSize) return;
  page.has_head = page.complete = true;
  next.has_head |= size == wanted;
  if (for_write_back_) {
    fetched_.push_back({address + begin, page.copy + begin, {page.copy + begin, size}});
  }
}

bool ShadowMemory::WriteBack() const {
  Stores trial;  // Rewrites one old byte in each changed page.
  Stores changes;
  for (const auto& [address, copy, original] : fetched_) {
    if (std::memcmp(copy, original.data(), original.size()) == 0) continue;
    RuntimeAddress tried_until = 0;
    for (size_t at = 0; at < original.size(); ++at) {
      const size_t begin = at;
      for (; at < original.size() && copy[at] != original[at]; ++at) {
        if (address + at < tried_until) continue;
        trial.Add(address + at, &original[at], 1);
        tried_until = ((address + at) & -kPageSize) + kPageSize;
      }
      if (at > begin) changes.Add(address + begin, copy + begin, at - begin);
    }
  }
  return trial.Perform(tid_) && changes.Perform(tid_);
}

}  // namespace fdo
