// How often each instruction and each call of the sampled functions ran.

#ifndef FDO_CODE_EXECUTION_COUNTS_H_
#define FDO_CODE_EXECUTION_COUNTS_H_

#include <numeric>
#include <optional>
#include <vector>

#include "base/count.h"
#include "code/sampled_code.h"
#include "samples/sample_counts.h"

namespace fdo {

struct FunctionCounts {
  std::vector<Count> instructions;    // Parallel to the function's. Empty if none has a count.
  std::vector<BranchCount> branches;  // The taken branches out of it, sorted.
  Count entries_from_outside = 0;     // From code that is in no sampled function.
  std::vector<std::pair<uint32_t, Count>> range_ends;  // The last instruction of each range.
  std::vector<Count> scope_entries = {};  // How often each inlined call began, or 0 if unknown.

  Count Executed() const {
    return std::accumulate(instructions.begin(), instructions.end(), Count{0}, SaturatingAdd);
  }
};

struct ExecutionCounts {
  std::vector<FunctionCounts> functions;  // Parallel to SampledCode::functions().
  // Ranges, or plain samples, by what became of them.
  Count used = 0;
  Count impossible = 0;
  Count without_source = 0;
};

// The instructions that a range covers.
struct InstructionRun {
  const SampledFunction* function;
  size_t first;
  size_t last;  // Included.
};

// Tests ranges against the code.
class RangeChecker {
 public:
  explicit RangeChecker(const SampledCode& code, int jobs = 1);

  // Nothing unless the code can run from `first` to `last` with no taken branch.
  std::optional<InstructionRun> Check(ElfAddress first, ElfAddress last) const;

 private:
  const SampledCode& code_;
  std::vector<std::vector<uint32_t>> stretches_;  // For each function; see FindStretches.
};

// From ranges and branches. Contexts are ignored.
ExecutionCounts CountExecutions(const SampleCounts& samples, const SampledCode& code, int jobs);

}  // namespace fdo

#endif  // FDO_CODE_EXECUTION_COUNTS_H_
