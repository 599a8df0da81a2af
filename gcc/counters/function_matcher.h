// From the counted machine code of one function to counts on the graphs of its notes.

#ifndef FDO_GCC_COUNTERS_FUNCTION_MATCHER_H_
#define FDO_GCC_COUNTERS_FUNCTION_MATCHER_H_

#include <functional>
#include <optional>
#include <span>

#include "code/counted_code.h"
#include "gcc/counters/contributions.h"

namespace fdo {

struct MachineFunction {
  const SampledFunction& function;
  const CountedFunction& counted;         // Balanced.
  std::span<const BranchCount> branches;  // The taken ones out of it, sorted.
  std::span<const ValueCount> values;     // Those of the whole binary.
  // The NotesFunction::id of the function that begins at an address.
  std::function<std::optional<uint32_t>(ElfAddress)> id_at;
};

Contributions MatchFunction(const MachineFunction& machine, const Frames& frames);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_FUNCTION_MATCHER_H_
