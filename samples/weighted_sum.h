// Adds the counts of recordings so that each has a say in proportion to its work.
//
// A count of a densely sampled recording stands for less work than one of a thinly sampled one. A
// sum is kept exact, so that the order and grouping of its inputs do not matter, and is only at the
// end scaled back to the total that was seen. So one recording, or several of one weight, keep
// their counts.

#ifndef FDO_SAMPLES_WEIGHTED_SUM_H_
#define FDO_SAMPLES_WEIGHTED_SUM_H_

#include <map>
#include <string>
#include <vector>

#include "base/count.h"

namespace fdo {

inline constexpr const char* kTimeUnit = "cpu-clock";  // In nanoseconds.
inline constexpr const char* kBranchUnit = "taken-branches";

struct CountWeight {
  std::string unit;  // Such as "cycles". Empty if the input does not say what a count stands for.
  Count each = 1;    // How many of those one count stands for.
  Count seen = 0;    // Of a sum of unequal weights: its inputs' total before they were weighted.

  // The totals of those inputs that know both. They say how many branches a time stands for.
  Count branches = 0;
  Count nanoseconds = 0;
};

struct SampleWeights {
  CountWeight branches;  // And ranges.
  CountWeight hits;
};

// `Counts` is SampleCounts or OperationCounts.
template <class Counts>
struct Weighted {
  std::vector<Counts> counts;  // For each binary.
  CountWeight weight;

  // The factor that brings the counts to the total that was seen.
  double ScaleToSeen() const;

  // Applies it. What was seen at all keeps a count of at least 1.
  void Rescale();
};

template <class Counts>
class WeightedSum {
 public:
  explicit WeightedSum(size_t binaries) : binaries_(binaries) {}

  void Add(Weighted<Counts> input);

  // If there are several, nothing relates them, and each keeps the total that was seen of it.
  std::vector<std::string> units() const;

  Weighted<Counts> Take();

 private:
  bool ConvertsTimeToBranches() const;

  size_t binaries_;
  std::map<std::string, Weighted<Counts>> by_unit_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_WEIGHTED_SUM_H_
