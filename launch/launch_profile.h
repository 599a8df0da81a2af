// The profile that a build was given.

#ifndef FDO_LAUNCH_LAUNCH_PROFILE_H_
#define FDO_LAUNCH_LAUNCH_PROFILE_H_

#include <string>
#include <vector>

#include "model/graph_profile.h"

namespace fdo {

// All is empty for a build with none.
struct LaunchProfile {
  std::string path;  // Where it was found.
  GraphProfile graphs;
  bool is_for_gcc = false;
  uint32_t digest = 0;
  // The compilers keep some counts in 32 bits, so every count is multiplied by this.
  double scale = 1;
  Count largest_count = 0;  // Of an edge, after that.

  // For a profile with no graphs, which goes to the compiler as it is.
  std::vector<std::string> plain_flags = {};
  Name hottest_function = {};
};

// A build changes directory as it likes, so a relative path is also looked for above the current
// directory, and above `source`. Fails if the file is missing or damaged.
LaunchProfile LoadLaunchProfile(const std::string& path, const std::string& source);

}  // namespace fdo

#endif  // FDO_LAUNCH_LAUNCH_PROFILE_H_
