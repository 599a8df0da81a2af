#include "symbolize/compressed_section.h"

#include <elf.h>
#include <zlib.h>
#include <zstd.h>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

// Older <elf.h> has no name for it.
constexpr uint32_t kZstdCompression = 2;

// zlib cannot exceed this ratio, and zstd does not on debug info.
constexpr uint64_t kMaxCompressionRatio = 1100;

}  // namespace

bool IsCompressed(const ElfSection& section) {
  return (section.flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug");
}

std::string_view Inflate(const ElfFile& elf, const ElfSection& section,
                         std::unique_ptr<char[]>& storage) {
  const bool old_gnu = (section.flags & SHF_COMPRESSED) == 0;
  ByteCursor header(section.bytes, elf.path(), old_gnu ? std::endian::big : elf.byte_order());
  uint32_t method = header.U32();
  uint64_t size = 0;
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
  const std::string_view packed = header.Bytes(header.remaining());
  bool whole = false;
  if (size / kMaxCompressionRatio <= packed.size()) {
    storage = std::make_unique_for_overwrite<char[]>(size);
    char* out = storage.get();
    uLongf written = size;
    whole =
        method == kZstdCompression
            ? ZSTD_decompress(out, size, packed.data(), packed.size()) == size
            : uncompress(reinterpret_cast<Bytef*>(out), &written,
                         reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK &&
                  written == size;
  }
  if (!whole)
    Fail(elf.path(), ": its debug info is damaged (", section.name,
         " does not inflate); copy or build it again");
  elf.file().Release(section.bytes);
  return {storage.get(), size};
}

}  // namespace fdo
