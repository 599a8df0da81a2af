// One way to build the project, as a shell script. The driver runs the same script that it leaves
// behind for later builds.

#ifndef FDO_OPTIMIZE_RECIPE_H_
#define FDO_OPTIMIZE_RECIPE_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "optimize/project.h"

namespace fdo {

// In flags and commands, $profiles is the folder of the script, and $binary is the binary.
struct Recipe {
  std::vector<std::string> flags = {};
  std::vector<std::string> profiles = {};  // The files and folders that it reads from $profiles.
  std::string rewrite = {};                // A command to run on the binary after the build.
  std::set<std::string> environment = {};  // As NAME=VALUE.
  std::string prepare = {};  // Commands to run before the build. They may write to $scratch.

  Recipe With(const Recipe& more) const;
};

// The second line of each script.
inline constexpr std::string_view kScriptMark = "# Written by fdo_optimize.";

// A script to be kept in `folder`. Without `builds`, it only rewrites the binary that is there.
std::string WriteScript(const Project& project, const Recipe& recipe, const std::string& folder,
                        bool builds = true);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_RECIPE_H_
