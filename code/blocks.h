// Instructions to basic blocks: runs that are entered at the top and left at the bottom. A call
// does not end one.

#ifndef FDO_CODE_BLOCKS_H_
#define FDO_CODE_BLOCKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "code/instruction.h"

namespace fdo {

struct BlockSpan {
  uint32_t first = 0;  // Indices of instructions.
  uint32_t end = 0;
  bool has_label = false;
  bool is_fallen_into = false;  // Control can pass into it from the block before, with no branch.
};

// `labels` are the sorted addresses that control may reach other than from the instruction before.
std::vector<BlockSpan> SplitIntoBlocks(std::span<const Instruction> instructions,
                                       std::span<const ElfAddress> labels);

}  // namespace fdo

#endif  // FDO_CODE_BLOCKS_H_
