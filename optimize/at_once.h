// Runs one command on several builds at the same time, on one CPU. The kernel then gives them turns
// of a few milliseconds, so a machine's drift falls on all alike.

#ifndef FDO_OPTIMIZE_AT_ONCE_H_
#define FDO_OPTIMIZE_AT_ONCE_H_

#include <span>
#include <string>
#include <vector>

#include "optimize/build_tree.h"

namespace fdo {

// Each run sees its own build in place. It has no network and can write no file, so the runs cannot
// disturb each other or the user's files.
struct SealedRun {
  SavedFiles build;
  std::string output;  // Gets its standard output.
};

// The CPU seconds of each. Empty if one fails or leaves a process behind, or if the kernel does not
// allow it.
std::vector<double> RunAtOnce(const std::string& command, std::span<const SealedRun> runs,
                              unsigned limit_seconds);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_AT_ONCE_H_
