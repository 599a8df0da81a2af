// Tells build systems and compiler caches that an object depends on the profile.

#ifndef FDO_LAUNCH_REBUILDING_H_
#define FDO_LAUNCH_REBUILDING_H_

#include "launch/command.h"
#include "launch/launch_profile.h"

namespace fdo {

// Adds it to the first rule of the compilation's file of dependencies, if that has one.
void AddProfileToDependencies(const Compilation& compilation, const LaunchProfile& profile);

// A cache in front of fdo_cc takes that for the compiler, and asks it for the preprocessed source.
bool IsPreprocessingForCache(const CompilerCommand& command);

// Ends that source as if it had included the profile and the real compiler.
void AddProfileToPreprocessed(const CompilerCommand& command, const LaunchProfile& profile);

}  // namespace fdo

#endif  // FDO_LAUNCH_REBUILDING_H_
