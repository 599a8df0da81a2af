// A binary's instructions with the locations that a profile would key them by, be those lines or
// pseudo probes.

#ifndef FDO_REBASE_PLACED_CODE_H_
#define FDO_REBASE_PLACED_CODE_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "code/sampled_code.h"
#include "model/counting_policy.h"
#include "rebase/outline.h"
#include "symbolize/binary.h"

namespace fdo {

// One copy of a source function: the function of the binary, or a call that was inlined into it.
struct PlacedScope {
  const Declaration* declaration = nullptr;
  uint64_t checksum = 0;
  ScopeId parent = kFunctionScope;  // A parent precedes its children.
  Location call_site = {};
  FunctionId function = kNoFunction;  // Left for the outliner to fill.
};

// A run of instructions that one location stands for.
struct PlacedRun {
  uint32_t first = 0;
  uint32_t end = 0;
  ScopeId scope = kFunctionScope;
  Location location = {};
  bool owns_calls = true;  // A block's probe does not, as each call has a probe of its own.
};

// It has no scopes if the function has no locations.
struct PlacedFunction {
  std::vector<PlacedScope> scopes;
  std::vector<PlacedRun> runs;
};

// Both give one entry for each function of `code`.
std::vector<PlacedFunction> PlaceLines(const SampledCode& code, const CountingPolicy& policy,
                                       int jobs);
// Probes name their functions themselves, and `storage` holds those names.
std::vector<PlacedFunction> PlaceProbes(const Binary& binary, const SampledCode& code,
                                        std::deque<Declaration>& storage);

}  // namespace fdo

#endif  // FDO_REBASE_PLACED_CODE_H_
