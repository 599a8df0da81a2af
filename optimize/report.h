// What a run found, and how it is told.

#ifndef FDO_OPTIMIZE_REPORT_H_
#define FDO_OPTIMIZE_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "optimize/proof.h"
#include "optimize/recipe.h"
#include "optimize/speedup.h"
#include "optimize/workspace.h"

namespace fdo {

// A build that might replace the plain one.
struct Candidate {
  std::string name;
  Build build = {};
  Recipe recipe = {};
  std::optional<Proof> proof = {};
  std::vector<std::string> notes = {};
  std::string failure = {};  // Why it was thrown out, if it was.
  std::optional<Speedup> speedup = {};
  std::string base = {};  // For a layout, the candidate that it started from, unless that is plain.
  std::optional<Speedup> over_base = {};
};

struct Timing {
  size_t rounds = 0;
  double plain_seconds = 0;      // The median.
  bool missed_cpu_time = false;  // Of a process that the test left running.
  bool is_at_once = false;       // By the CPU time of builds that ran at the same time.
  bool is_precise = true;        // False if the time ran out before the intervals were tight.
};

// What each candidate had to give as the plain build does, besides a status of 0.
struct ComparedResults {
  std::vector<std::string> compared = {};
  std::vector<std::string> varying = {};  // Not compared, as the plain build's own differ.
};

struct OptimizeReport {
  std::string binary;
  std::string build_system = {};
  std::string compiler = {};
  std::vector<Candidate> candidates = {};
  std::optional<Timing> timing = {};
  std::optional<ComparedResults> comparison = {};
  bool timed_on_training = false;
  std::string winner =
      {};  // The candidate that was left at `binary`, or "plain"; empty if neither.
  std::string script = {};
  std::vector<std::string> notes = {};
};

std::string ReportAsText(const OptimizeReport& report);
std::string ReportAsJson(const OptimizeReport& report);

}  // namespace fdo

#endif  // FDO_OPTIMIZE_REPORT_H_
