// Sections that a linker or objcopy has compressed.

#ifndef FDO_SYMBOLIZE_COMPRESSED_SECTION_H_
#define FDO_SYMBOLIZE_COMPRESSED_SECTION_H_

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "symbolize/elf_file.h"
#include "symbolize/inflater.h"

namespace fdo {

bool IsCompressed(const ElfSection& section);

// A compressed section, as its header describes it.
struct PackedSection {
  PackedSection(const ElfFile& elf, const ElfSection& section);

  std::unique_ptr<Inflater> inflater;
  std::string_view stream;
  uint64_t size = 0;  // Once inflated.
};

// The contents of a compressed section. They have their addresses from the start, but take memory
// only from when they are inflated until they are discarded.
class InflatedSection {
 public:
  InflatedSection(const ElfFile& elf, const ElfSection& section);

  std::string_view bytes() const { return {data_, packed_.size}; }

  // Makes the bytes before `end` readable, or else all of them. Only one thread may call it.
  void InflateTo(uint64_t end = ~uint64_t{0});

  // Any thread may give up inflated bytes, but each of them only once.
  void Discard(uint64_t begin, uint64_t end);

 private:
  struct Unmap {
    size_t size;
    void operator()(void* start) const;
  };

  void ReuseSparePage();

  const ElfFile& elf_;
  const ElfSection section_;
  PackedSection packed_;  // What is left of it.
  std::unique_ptr<void, Unmap> mapping_;
  char* data_ = nullptr;
  uint64_t filled_ = 0;
  std::mutex mutex_;
  std::vector<uint32_t> discarded_;  // The number of bytes, for each huge page.
  std::vector<char*> spare_pages_;
};

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_COMPRESSED_SECTION_H_
