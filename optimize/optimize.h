// The jobs of fdo_optimize.

#ifndef FDO_OPTIMIZE_OPTIMIZE_H_
#define FDO_OPTIMIZE_OPTIMIZE_H_

#include <optional>
#include <string>
#include <vector>

#include "optimize/race.h"
#include "optimize/report.h"
#include "optimize/toolchain.h"
#include "optimize/training.h"
#include "optimize/workspace.h"

namespace fdo {

struct OptimizeOptions {
  std::vector<std::string> binaries;  // Layout methods are for the first.
  std::string build_command;
  std::string folder;
  std::optional<Toolchain::Family> compiler;
  std::vector<std::string> methods;
  int passes = 1;  // How often a compiler's method records and builds.
  TrainingOptions training;
  // If given, the compiler's methods use these in place of training.
  std::vector<std::string> recordings;
  std::vector<std::string> recorded_binaries;  // Empty: what is at `binaries` now.
  RaceOptions race;
  bool times = true;
  std::string keep;  // The candidate to leave, whatever its speed.
  int jobs = 1;
  Progress progress;
};

// Builds each candidate, times them, and leaves the best and the way to build it.
OptimizeReport Optimize(const OptimizeOptions& options);

// The steps that Optimize would take. Runs nothing and writes nothing.
std::string DescribeSteps(const OptimizeOptions& options);

// Builds, and reports how much of `profile` the compiler applied.
OptimizeReport CheckProfile(const OptimizeOptions& options, const std::string& profile);

// What a build.sh calls: compiles all of `project` again, as the environment says. `profile` is the
// one that fdo_cc gets, if any.
void Rebuild(const OptimizeOptions& options, Project project, const std::string& profile);

// Times finished builds against the first binary, which stays.
OptimizeReport CompareBuilds(const OptimizeOptions& options,
                             const std::vector<std::string>& others);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_OPTIMIZE_H_
