// fdo_cc within a build by fdo_optimize, which puts it in front of each compiler. The environment
// says what to do:
//
//   FDO_INTERCEPT          the path of fdo_cc; if empty, none of this applies
//   FDO_INTERCEPT_FAMILY   gcc or clang; other compilers are left alone
//   FDO_INTERCEPT_FLAGS    what follows the project's own flags, separated by spaces
//   FDO_INTERCEPT_PROFILE  takes the place of --profile; if not set, only the flags are added
//   FDO_INTERCEPT_TOP      the top of the project, which the debug info is not to name

#ifndef FDO_LAUNCH_INTERCEPTED_H_
#define FDO_LAUNCH_INTERCEPTED_H_

#include "launch/command.h"
#include "launch/launch.h"

namespace fdo {

bool IsIntercepted();

// As Launch. `options` are those of a build that runs fdo_cc by itself.
int LaunchIntercepted(Words words, LaunchOptions options, Diagnostics& diagnostics);

}  // namespace fdo

#endif  // FDO_LAUNCH_INTERCEPTED_H_
