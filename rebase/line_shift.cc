#include "rebase/line_shift.h"

#include <algorithm>

namespace fdo {
namespace {

constexpr int64_t kLargestShiftTried = 8;
constexpr int kMostEdits = 8;

// Faults are counted in halves. Code among lines that a shift takes to be new is half a fault.
constexpr int kFault = 2;

// The lines from `first` on have moved.
struct Shift {
  uint32_t first = 0;
  int faults = 0;
};

class ShiftFinder {
 public:
  explicit ShiftFinder(const LineEvidence& evidence) : evidence_(evidence) {
    for (const auto& [line, count] : evidence.profiled) lines_.push_back(line);
    in_place_ = FaultsFrom(0);
  }

  std::optional<uint32_t> Find() const {
    if (in_place_[0] == 0) return std::nullopt;
    std::set<int64_t> distances = {int64_t{*evidence_.built.rbegin()} - lines_.back()};
    for (int64_t distance = 1; distance <= kLargestShiftTried; ++distance) {
      distances.insert({distance, -distance});
    }
    distances.erase(0);
    std::optional<Shift> best;
    for (const int64_t distance : distances) {
      const std::vector<int> shifted = FaultsFrom(distance);
      // The declaration stays where it is.
      for (size_t i = lines_[0] == 0 ? 1 : 0; i < lines_.size(); ++i) {
        if (lines_[i] + distance <= (i == 0 ? 0 : lines_[i - 1])) continue;
        const int after = shifted[i] + FaultsInGap(i, distance);
        // Another optimisation of the same source has a few faults under any shift.
        if (in_place_[i] - after < kFault || 2 * after > in_place_[i]) continue;
        const Shift shift{lines_[i], in_place_[0] - in_place_[i] + after};
        if (!best || std::pair(shift.faults, shift.first) < std::pair(best->faults, best->first)) {
          best = shift;
        }
      }
    }
    return best ? std::optional(best->first) : std::nullopt;
  }

 private:
  // Entry i has the faults of the profiled lines from the i-th on, if they move by `distance`.
  std::vector<int> FaultsFrom(int64_t distance) const {
    std::vector<int> faults(lines_.size() + 1);
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!evidence_.built.contains(lines_[i] + distance)) faults[i] = kFault;
    }
    const auto& counts = evidence_.profiled;
    for (const auto& [guard, guarded] : evidence_.guards) {
      const auto above = counts.find(guard - distance);
      const auto below = counts.find(guarded - distance);
      if (above == counts.end() || below == counts.end()) continue;
      // Sampling and the optimiser blur counts, so only a gross excess counts.
      constexpr Count kNoise = 16;
      if (below->second / 2 <= SaturatingAdd(above->second, kNoise)) continue;
      const uint32_t line = std::min(above->first, below->first);
      faults[std::ranges::lower_bound(lines_, line) - lines_.begin()] += kFault / 2;
    }
    for (size_t i = lines_.size(); i-- > 0;) faults[i] += faults[i + 1];
    return faults;
  }

  int FaultsInGap(size_t i, int64_t distance) const {
    const auto begin = evidence_.built.upper_bound(i == 0 ? 0 : lines_[i - 1]);
    const auto code = std::find_if(begin, evidence_.built.end(), [&](uint32_t line) {
      return !evidence_.optional.contains(line);
    });
    return code != evidence_.built.end() && *code < lines_[i] + distance ? kFault / 2 : 0;
  }

  const LineEvidence& evidence_;
  std::vector<uint32_t> lines_;
  std::vector<int> in_place_;
};

}  // namespace

std::optional<uint32_t> FirstShiftedLine(LineEvidence evidence) {
  std::optional<uint32_t> first;
  // An earlier edit shows once the lines after the later one are set aside.
  for (int edit = 0; edit < kMostEdits && !evidence.profiled.empty(); ++edit) {
    const auto found = evidence.built.empty() ? std::nullopt : ShiftFinder(evidence).Find();
    if (!found) break;
    first = found;
    evidence.profiled.erase(evidence.profiled.find(*found), evidence.profiled.end());
  }
  return first;
}

}  // namespace fdo
