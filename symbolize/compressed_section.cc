#include "symbolize/compressed_section.h"

#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

// Older <elf.h> has no name for it.
constexpr uint32_t kZstdCompression = 2;

// zlib cannot exceed this ratio, and zstd does not on debug info.
constexpr uint64_t kMaxCompressionRatio = 1100;

// Faulting small pages in would add a quarter to the time of inflating.
constexpr uint64_t kHugePage = 2 << 20;

[[noreturn]] void FailToInflate(const ElfFile& elf, const ElfSection& section) {
  Fail(elf.path(), ": its debug info is damaged (", section.name,
       " does not inflate); copy or build it again");
}

}  // namespace

bool IsCompressed(const ElfSection& section) {
  return (section.flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug");
}

PackedSection::PackedSection(const ElfFile& elf, const ElfSection& section) {
  const bool old_gnu = (section.flags & SHF_COMPRESSED) == 0;
  ByteCursor header(section.bytes, elf.path(), old_gnu ? std::endian::big : elf.byte_order());
  uint32_t method = header.U32();
  if (old_gnu) {
    method = ELFCOMPRESS_ZLIB;
    size = header.U64();
  } else if (elf.address_size() == 8) {
    header.Skip(4);
    size = header.U64();
    header.Skip(8);
  } else {
    size = header.U32();
    header.Skip(4);
  }
  stream = header.Bytes(header.remaining());
  if (size / kMaxCompressionRatio > stream.size()) FailToInflate(elf, section);
  inflater = method == kZstdCompression ? Inflater::ForZstd() : Inflater::ForZlib();
}

void InflatedSection::Unmap::operator()(void* start) const { munmap(start, size); }

InflatedSection::InflatedSection(const ElfFile& elf, const ElfSection& section)
    : elf_(elf),
      section_(section),
      packed_(elf, section),
      mapping_(nullptr, {0}),
      discarded_(packed_.size / kHugePage + 1) {
  // The byte after the end shows whether the stream is longer than it claims.
  const size_t needed = packed_.size + 1;
  const size_t alignment = needed < kHugePage ? 1 : kHugePage;
  size_t room = needed + alignment;
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {start, {room}};
  data_ = static_cast<char*>(std::align(alignment, needed, start, room));
  if (alignment == kHugePage) madvise(data_, needed, MADV_HUGEPAGE);
}

void InflatedSection::InflateTo(uint64_t end) {
  auto& [inflater, stream, size] = packed_;
  while (inflater && (filled_ < end || filled_ == size)) {
    const uint64_t room = std::min(kHugePage - filled_ % kHugePage, size + 1 - filled_);
    if (room == kHugePage && filled_ + room <= size) ReuseSparePage();
    const auto [read, written, ended, failed] =
        inflater->Run(stream.substr(0, kHugePage), {data_ + filled_, room});
    filled_ += written;
    const bool is_whole = ended && filled_ == size;
    if (failed || filled_ > size || (read + written == 0 && !is_whole)) {
      FailToInflate(elf_, section_);
    }
    stream.remove_prefix(read);
    // The kernel maps a file in large pieces, so reading on brings back some of what was released.
    const size_t done = section_.bytes.size() - stream.size();
    const size_t released = std::min(done, read + kHugePage);
    elf_.file().Release(section_.bytes.substr(done - released, released));
    if (is_whole) inflater.reset();
  }
}

// The kernel would clear a new page first. If it cannot move this one, that is what happens.
void InflatedSection::ReuseSparePage() {
  const std::scoped_lock lock(mutex_);
  if (spare_pages_.empty()) return;
  char* spare = spare_pages_.back();
  spare_pages_.pop_back();
  if (mremap(spare, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
             data_ + filled_) == MAP_FAILED) {
    madvise(spare, kHugePage, MADV_DONTNEED);
  }
}

void InflatedSection::Discard(uint64_t begin, uint64_t end) {
  constexpr size_t kMostSpares = 8;
  const std::scoped_lock lock(mutex_);
  while (begin < end) {
    const uint64_t page = begin / kHugePage;
    const uint64_t part = std::min(end, (page + 1) * kHugePage) - begin;
    begin += part;
    discarded_[page] += part;
    if (discarded_[page] < kHugePage) continue;
    if (spare_pages_.size() < kMostSpares) {
      spare_pages_.push_back(data_ + page * kHugePage);
    } else {
      madvise(data_ + page * kHugePage, kHugePage, MADV_DONTNEED);
    }
  }
}

}  // namespace fdo
