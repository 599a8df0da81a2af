// fdo_cc: one command of a compiler, with today's profile.

#ifndef FDO_LAUNCH_LAUNCH_H_
#define FDO_LAUNCH_LAUNCH_H_

#include <string>
#include <vector>

#include "base/diagnostics.h"

namespace fdo {

struct LaunchOptions {
  std::string profile;        // Empty for a build that is only to be recorded.
  double least_applied = 0;   // A link fails with status 2 below this share.
  bool is_dependency = true;  // Whether the build system is told of the profile.
};

// Returns the command's status. It becomes the compiler if there is nothing to add.
int Launch(const std::vector<std::string>& words, const LaunchOptions& options,
           Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_LAUNCH_LAUNCH_H_
