// How to build the project in the current directory with extra flags.

#ifndef FDO_OPTIMIZE_PROJECT_H_
#define FDO_OPTIMIZE_PROJECT_H_

#include <string>

namespace fdo {

struct Project {
  std::string system;  // "CMake", for example.
  std::string binary;  // As the user named it.
  std::string build_directory;
  // Shell commands that bring the build up to date with $FDO_FLAGS added to the project's own
  // flags. The flags need no quoting. No setting of the project is left changed.
  std::string commands;
};

// Uses `build_command` if there is one. Otherwise the nearest configured build directory around
// `binary` decides, and failing that the files in the current directory.
Project FindProject(const std::string& binary, const std::string& build_command);

// The file behind any symbolic links, as a library has them. It need not exist.
std::string FileBehindLinks(const std::string& path);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_PROJECT_H_
