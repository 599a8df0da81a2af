// Which blocks and tests of a function's graph are which of its earlier graph.

#ifndef FDO_REBASE_BLOCK_PAIRS_H_
#define FDO_REBASE_BLOCK_PAIRS_H_

#include <cstdint>
#include <vector>

#include "model/graph_profile.h"

namespace fdo {

inline constexpr uint32_t kUnpaired = UINT32_MAX;

// A block's statements and its test pair apart, since an edit can put a new test between them.
struct BlockPair {
  uint32_t body = kUnpaired;
  float likeness = 0;  // Of the statements, from 0 to 1.
  uint32_t test = kUnpaired;
  bool test_has_changed = false;  // So that its old counts say nothing of its direction.
};

// For each block of `now`, its blocks in `before`.
std::vector<BlockPair> PairBlocks(const Shape& before, const Shape& now);

}  // namespace fdo

#endif  // FDO_REBASE_BLOCK_PAIRS_H_
