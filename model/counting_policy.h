// How a compiler release expects source locations and names to be keyed.

#ifndef FDO_MODEL_COUNTING_POLICY_H_
#define FDO_MODEL_COUNTING_POLICY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "symbolize/source_map.h"

namespace fdo {

// What a line table's discriminator says about an instruction.
struct DiscriminatorFields {
  uint32_t key = 0;         // The discriminator to write.
  uint32_t multiplier = 1;  // How many source iterations one execution stands for.
  uint32_t copy = 0;        // A location's count is the sum of the maxima of its copies.
};

DiscriminatorFields UnpackDiscriminator(DiscriminatorLayout layout, uint32_t bits);

// Ends the name of the part that GCC split off a function, where a policy keeps it apart.
inline constexpr std::string_view kSplitPartSuffix = ".part";

struct CountingPolicy {
  // A binary may mix compilers, so each discriminator is read as its own unit meant it.
  std::function<DiscriminatorFields(const SourceUnit& unit, uint32_t discriminator)> position;
  std::function<uint32_t(const SourceUnit& unit, uint32_t discriminator)> call_site;
  // An empty name leaves a top-level function out.
  std::function<std::string(const Declaration& declaration, bool inlined)> name;
  bool keeps_line_zero = true;
  // Whether a jump from inside a function to its first byte counts as a call.
  bool loop_to_entry_is_call = true;
  // A total is the sum of count times instruction size, as in llvm-profgen; else of the counts.
  bool totals_weigh_bytes = true;
  // GCC would mistake the targets of direct calls on that line for the indirect call's.
  bool indirect_calls_own_their_line = false;
  bool keeps_split_parts_apart = false;
  // Calls in a row may have one location, as in f(g()), which then runs less often than their sum.
  bool calls_share_locations = false;
};

// The name in the profile of a function that has the code at `symbol`.
std::string TopLevelName(const CountingPolicy& policy, const Declaration& declaration,
                         std::string_view symbol);

// llvm-profgen's rules. `flow_sensitive` overrides what was detected for each of clang's units.
CountingPolicy LlvmCountingPolicy(std::optional<bool> flow_sensitive);

}  // namespace fdo

#endif  // FDO_MODEL_COUNTING_POLICY_H_
