// Changes the sections of a finished ELF file. It only appends, so nothing in the file moves.

#ifndef FDO_LAUNCH_ELF_SECTIONS_H_
#define FDO_LAUNCH_ELF_SECTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fdo {

struct NewSection {
  std::string name;
  std::string_view bytes;
  uint64_t flags = 0;
};

// Also renames clang's sections of pseudo probes, so that strip takes them for debug info. It
// leaves a file alone that is not ELF.
void AddDebugSections(const std::string& path, const std::vector<NewSection>& sections);

}  // namespace fdo

#endif  // FDO_LAUNCH_ELF_SECTIONS_H_
