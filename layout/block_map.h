// The block address map that `clang -fbasic-block-address-map` leaves in a binary: where each block
// of the compiler's own graph lies, and the number by which the compiler knows it.
//
// LLVM's reader refuses the maps of later releases, so this reads versions 2 to 5 itself.

#ifndef FDO_LAYOUT_BLOCK_MAP_H_
#define FDO_LAYOUT_BLOCK_MAP_H_

#include <map>
#include <vector>

#include "base/byte_cursor.h"
#include "symbolize/binary.h"

namespace fdo {

struct MappedBlock {
  uint32_t id = 0;
  AddressRange code;  // May be empty.
  bool is_landing_pad = false;
  bool can_fall_through = false;
};

// A function has several parts if it was split. The first starts with the entry.
using MappedPart = std::vector<MappedBlock>;

struct MappedFunction {
  std::vector<MappedPart> parts;  // Neither this nor any part is empty.

  ElfAddress entry() const { return parts[0][0].code.begin; }
};

// Appends the functions of one section. `relocated` has the addresses that a relocatable file
// leaves open, by their offsets in the section.
void ParseBlockMap(ByteCursor section, std::string_view source, size_t address_size,
                   const std::map<uint64_t, ElfAddress>& relocated,
                   std::vector<MappedFunction>& out);

// In order of entry address. Fails, naming the flag to build with, if the binary has no map.
std::vector<MappedFunction> ReadBlockMap(const Binary& binary);

}  // namespace fdo

#endif  // FDO_LAYOUT_BLOCK_MAP_H_
