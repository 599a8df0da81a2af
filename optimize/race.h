// Runs the test command on candidates, to see that they work and how fast they are.

#ifndef FDO_OPTIMIZE_RACE_H_
#define FDO_OPTIMIZE_RACE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "optimize/report.h"
#include "optimize/shell.h"
#include "optimize/workspace.h"

namespace fdo {

struct RaceOptions {
  std::string command;
  std::string flag = "--test";  // What the user called the command.
  double seconds = 0;
  double precision = 0;  // The distance from an estimate to its bounds that ends a race.
  bool cpu_time = false;
};

class Race {
 public:
  // Runs the plain build, which must pass, to learn its output.
  Race(Workspace& workspace, std::string plain, RaceOptions options);

  // Runs the candidate once. If it fails or prints something else, sets its `failure`.
  void Vet(Candidate& candidate) { Time(candidate); }

  // Sets the `speedup` or the `failure` of each candidate, within `share` of the time limit. A
  // round runs every build once, in a random order, so that drift falls on all alike.
  Timing Run(std::span<Candidate> candidates, double share = 1);

 private:
  Outcome RunTest(const std::string& binary);
  double TimePlain();
  std::optional<double> Time(Candidate& candidate);
  double SecondsOf(const Outcome& outcome) const;

  Workspace& workspace_;
  std::string plain_;
  RaceOptions options_;
  std::optional<uint64_t> expected_output_;
  bool output_is_stable_ = true;
  double slowest_plain_ = 0;
};

}  // namespace fdo

#endif  // FDO_OPTIMIZE_RACE_H_
