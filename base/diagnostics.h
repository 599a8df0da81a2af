// What a tool tells its user besides errors: the summary, warnings, progress and timings.

#ifndef FDO_BASE_DIAGNOSTICS_H_
#define FDO_BASE_DIAGNOSTICS_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace fdo {

// As Printable, but keeps line breaks. Messages quote names and paths from the input.
std::string PrintableLines(std::string_view text);

// Collects lines until Flush, so that a run that fails prints its error and no half summary.
// Thread-safe, but lines added from workers have no fixed order.
class Diagnostics {
 public:
  explicit Diagnostics(std::string tool = "");

  // A line that was added before is dropped.
  template <class... Pieces>
  void Note(const Pieces&... pieces) {
    Add(StrCat(pieces...));
  }
  template <class... Pieces>
  void Warn(const Pieces&... pieces) {
    Add(StrCat("warning: ", pieces...));
  }

  // Shows a percentage if standard error is a terminal and the run has taken over a second.
  void Progress(std::string_view task, uint64_t done, uint64_t total);

  // Ends the current phase, which began when the last one ended, and names it for --timings.
  void EndPhase(std::string_view name);

  // Prints the lines to standard error and forgets them.
  void Flush();
  void PrintTimings() const;
  void ClearProgress();

  const std::vector<std::string>& lines() const { return lines_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Phase {
    std::string name;
    double wall_seconds;
    double cpu_seconds;
  };

  void Add(std::string line);

  std::string tool_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::set<std::string> known_lines_;
  std::vector<Phase> phases_;
  Clock::time_point phase_start_ = Clock::now();
  double phase_start_cpu_ = 0;
  Clock::time_point next_progress_ = Clock::now() + std::chrono::seconds(1);
  bool showing_progress_ = false;
};

}  // namespace fdo

#endif  // FDO_BASE_DIAGNOSTICS_H_
