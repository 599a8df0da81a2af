// The order of one function's blocks in which the most jumps become fall-throughs or short.

#ifndef FDO_LAYOUT_BLOCK_ORDER_H_
#define FDO_LAYOUT_BLOCK_ORDER_H_

#include <optional>
#include <vector>

#include "code/counted_code.h"
#include "layout/block_map.h"

namespace fdo {

struct BlockOrderOptions {
  bool reorders = true;  // Otherwise the blocks that ran keep their order.
  bool splits = true;    // Otherwise the blocks that never ran follow the others.
};

struct BlockOrder {
  std::vector<uint32_t> ids;  // The entry first. The compiler moves the rest to a cold part.
  uint64_t size = 0;          // Of those blocks, in bytes.
  bool has_cold_part = false;
};

// The addresses of `mapped`, to disassemble.
Function ExtentOf(const MappedFunction& mapped);

// `function` is the code at ExtentOf(mapped). Nothing if no block has a count.
std::optional<BlockOrder> OrderBlocks(const MappedFunction& mapped, const SampledFunction& function,
                                      const CountedCode& code, const BlockOrderOptions& options);

// Sets the parameters of LLVM's ExtTSP, which orders the blocks: the longest jumps that count as
// short, in bytes, and the most blocks of a chain that it tries to cut. LLVM keeps these for the
// whole process, so only a main may call this.
void TuneExtTsp(uint32_t forward_distance, uint32_t backward_distance, uint32_t split_threshold);

}  // namespace fdo

#endif  // FDO_LAYOUT_BLOCK_ORDER_H_
