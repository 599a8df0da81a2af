// From the values that were seen at one function's instructions to its statements.

#ifndef FDO_GCC_COUNTERS_VALUE_MATCHER_H_
#define FDO_GCC_COUNTERS_VALUE_MATCHER_H_

#include <map>
#include <span>
#include <tuple>

#include "gcc/counters/contributions.h"
#include "gcc/counters/path_matcher.h"

namespace fdo {

class ValueMatcher {
 public:
  // `values` are those of the whole binary.
  ValueMatcher(const SampledFunction& function, const Frames& frames,
               std::span<const ValueCount> values);

  void AddSizes(const StatementGraph& graph, const MatchedFlow& flow, Contributions& sums) const;
  void AddDivisors(const StatementGraph& graph, const MatchedFlow& flow, Contributions& sums) const;

 private:
  using SourcePlace = std::tuple<FrameId, uint32_t, uint32_t>;  // With a line and a column.

  const SampledFunction& function_;
  const Frames& frames_;
  std::map<ElfAddress, ValueEstimate> sizes_;
  std::map<SourcePlace, ValueEstimate> divisors_;
};

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_VALUE_MATCHER_H_
