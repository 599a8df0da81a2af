// Sections that a linker or objcopy has compressed.

#ifndef FDO_SYMBOLIZE_COMPRESSED_SECTION_H_
#define FDO_SYMBOLIZE_COMPRESSED_SECTION_H_

#include <memory>
#include <string_view>

#include "symbolize/elf_file.h"

namespace fdo {

bool IsCompressed(const ElfSection& section);

// The contents, which `storage` then holds.
std::string_view Inflate(const ElfFile& elf, const ElfSection& section,
                         std::unique_ptr<char[]>& storage);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_COMPRESSED_SECTION_H_
