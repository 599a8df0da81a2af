// Where Linux puts the code sections of a module, of which perf records only the start.

#ifndef FDO_SYMBOLIZE_MODULE_LAYOUT_H_
#define FDO_SYMBOLIZE_MODULE_LAYOUT_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbolize/elf_file.h"

namespace fdo {

struct PlacedSection {
  uint32_t index;
  AddressRange addresses;
};

// The sections with code that stays after start-up, in order of address, from kModuleBase.
std::vector<PlacedSection> LayOutModule(const ElfFile& module);

// The release and the options of the kernel that the module is for. Empty if it does not say.
std::string_view VersionMagic(const ElfFile& module);

}  // namespace fdo

#endif  // FDO_SYMBOLIZE_MODULE_LAYOUT_H_
