// Runs the test command on candidates, to see that they work and how fast they are.

#ifndef FDO_OPTIMIZE_RACE_H_
#define FDO_OPTIMIZE_RACE_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimize/report.h"
#include "optimize/results.h"
#include "optimize/shell.h"
#include "optimize/workspace.h"

namespace fdo {

struct RaceOptions {
  std::string command;
  std::string flag = "--test";  // What the user called the command.
  double seconds = 0;
  double precision = 0;  // The distance from an estimate to its bounds that ends a race.
  bool cpu_time = false;
  std::string figure = {};  // If given, finds the measure in the command's output.
  bool more_is_better = false;
  std::string verify = {};  // If given, the command whose results are compared.
  ServiceCommands service = {};
};

// Fails unless it is empty, or a regular expression with one group.
void CheckFigurePattern(const std::string& pattern);

class Race {
 public:
  // Runs the plain build, which must pass, to learn its results.
  Race(Workspace& workspace, Build plain, RaceOptions options);

  // Runs the candidate once. If it fails or gives other results, sets its `failure`.
  void Vet(Candidate& candidate) { Measure(candidate, /*verifies=*/true); }

  // Sets the speed-ups or the `failure` of each candidate, within `share` of the time limit. A
  // round runs every build once, so that drift falls on all alike.
  Timing Run(std::span<Candidate> candidates, double share = 1);

  ComparedResults comparison() const { return results_.Describe(); }

 private:
  struct Turn {
    std::string failure;
    double seconds = 0;
    double cpu_seconds = 0;
    double cost = 0;  // Less is better.
    std::optional<Results::Hashes> results;
  };

  Turn TakeTurn(const Build& build, bool verifies);
  void RunCommands(Turn& turn, unsigned limit, bool verifies);
  double ReadFigure() const;
  Turn MeasurePlain(bool verifies);
  std::optional<double> Measure(Candidate& candidate, bool verifies);

  // Each gives the costs of the candidates and then the plain build's. The second gives none if the
  // command does not do the same work that way.
  std::vector<double> RoundInTurns(std::span<Candidate> candidates, std::span<const size_t> order);
  std::vector<double> RoundAtOnce(std::span<const Candidate> candidates,
                                  std::span<const size_t> order);
  bool MayRunAtOnce() const;
  unsigned TimeLimit() const;  // In seconds, for a candidate's turn.

  Workspace& workspace_;
  Build plain_;
  RaceOptions options_;
  Streams streams_ = {workspace_.Path("test.log"), workspace_.Path("test.out")};
  Results results_;
  std::vector<Turn> plain_turns_;
  bool missed_cpu_time_ = false;
};

}  // namespace fdo

#endif  // FDO_OPTIMIZE_RACE_H_
