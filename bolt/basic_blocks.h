// Where control passes from one basic block into the next without a taken branch.
//
// llvm-bolt discards a function's profile if one edge is not in its control flow graph, so blocks
// must start exactly where BOLT's do: at every branch target and after every jump, but not after a
// call. A conditional jump and an unconditional one behind it share a block.

#ifndef FDO_BOLT_BASIC_BLOCKS_H_
#define FDO_BOLT_BASIC_BLOCKS_H_

#include <vector>

#include "bolt/fragments.h"
#include "samples/sample_counts.h"

namespace fdo {

struct FallThrough {
  ElfAddress address = 0;  // Where the second block starts in the recorded binary.
  // The edge as the profile names it: offsets in the original function.
  uint64_t from = 0;
  uint64_t to = 0;
  bool follows_call = false;  // So a return to `address` completes this edge.
  bool is_entry = false;      // Code outside the function may jump to `address` too.
};

struct FunctionBlocks {
  std::vector<FallThrough> fall_throughs;  // By address.
  std::vector<ElfAddress> dead_ends;       // The instructions that no range can pass, sorted.
  bool has_unread_jump_table = false;      // Only its sampled cases are known to start blocks.

  // What BOLT finds in the binary, without the samples. Each is sorted.
  std::vector<ElfAddress> labels;
  std::vector<ElfAddress> entries;  // The labels that other functions lead to.
  std::vector<ElfAddress> landing_pads;
};

// One for each function of `code`. A function with invalid code has no fall-throughs, unless
// it is translated.
std::vector<FunctionBlocks> FindBlocks(const Fragments& code,
                                       const std::vector<BranchCount>& branches, int jobs);

}  // namespace fdo

#endif  // FDO_BOLT_BASIC_BLOCKS_H_
