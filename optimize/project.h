// How to build the project in the current directory.

#ifndef FDO_OPTIMIZE_PROJECT_H_
#define FDO_OPTIMIZE_PROJECT_H_

#include <string>
#include <vector>

namespace fdo {

struct Project {
  std::string system;                 // "CMake", for example.
  std::vector<std::string> binaries;  // As the user named them.
  std::string tree = {};  // The folder that has its objects; empty if none is to change.
  // Shell commands that bring the build up to date, and change none of its settings. Where there is
  // no build yet, they configure one as it is now, or else for release.
  std::string commands = {};
  std::string compiler = {};  // "gcc", "clang" or "rustc", once that is known.
};

// Uses `build_command` if there is one. Otherwise the nearest configured build directory around
// the first binary decides, and failing that the files in the current directory.
Project FindProject(const std::vector<std::string>& binaries, const std::string& build_command);

// The same path from the current directory.
std::string PathFromTop(const std::string& path);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_PROJECT_H_
