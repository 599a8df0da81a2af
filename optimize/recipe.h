// One way to build the project, as a shell script. The driver runs much the same script that it
// leaves behind for later builds.

#ifndef FDO_OPTIMIZE_RECIPE_H_
#define FDO_OPTIMIZE_RECIPE_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "optimize/project.h"

namespace fdo {

// In flags and commands, $profiles is the folder of the script, and $binary is the first binary.
struct Recipe {
  std::vector<std::string> flags = {};
  std::vector<std::string> profiles = {};  // The files that it reads from $profiles.
  std::string rewrite = {};                // A command to run on the binary after the build.
  std::set<std::string> environment = {};  // As NAME=VALUE.
  // If set, fdo_cc does the compiling, with this one of the profiles unless it is empty.
  std::optional<std::string> launched = {};

  Recipe With(const Recipe& more) const;

  // Just what fdo_cc does by itself.
  static Recipe Launched(const std::string& profile);
};

// The second line of each script.
inline constexpr std::string_view kScriptMark = "# Written by fdo_optimize.";

enum class Script : uint8_t {
  kBuild,    // For a Workspace to run.
  kRewrite,  // The same, but it only rewrites the binary that is there.
  kAlone,    // Does both, for the user to run.
};

// A script to be kept in `folder`.
std::string WriteScript(const Project& project, const Recipe& recipe, const std::string& folder,
                        Script kind);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_RECIPE_H_
