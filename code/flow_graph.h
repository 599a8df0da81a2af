// The control flow graph of one function's machine code.

#ifndef FDO_CODE_FLOW_GRAPH_H_
#define FDO_CODE_FLOW_GRAPH_H_

#include <cstdint>
#include <span>
#include <vector>

#include "code/sampled_code.h"
#include "samples/sample_counts.h"

namespace fdo {

using BlockId = uint32_t;
inline constexpr BlockId kNoBlock = ~BlockId{0};

struct BasicBlock {
  uint32_t first = 0;  // Indices of instructions.
  uint32_t end = 0;
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors;
  // In reverse postorder. An edge that does not lead to a higher rank closes a loop.
  uint32_t rank = 0;
  bool is_landing_pad = false;
};

// A call in `from` may throw to the landing pad `to`.
struct ThrowEdge {
  BlockId from;
  BlockId to;

  friend auto operator<=>(const ThrowEdge&, const ThrowEdge&) = default;
};

class FlowGraph {
 public:
  // `function` must have instructions. The `taken` branches and the tables say where indirect jumps
  // go. Code that nothing is known to reach follows the nearest indirect jump with no table before
  // it, as a switch's cases do. Blocks also start at `block_starts`.
  FlowGraph(const SampledFunction& function, std::span<const BranchCount> taken,
            std::span<const ElfAddress> block_starts = {});

  const std::vector<BasicBlock>& blocks() const { return blocks_; }  // In address order.
  const std::vector<BlockId>& by_rank() const { return by_rank_; }
  BlockId entry() const { return entry_; }
  BlockId BlockOf(size_t instruction) const { return block_of_[instruction]; }

  // Sorted. They are not among the successors, since they leave from the middle of a block.
  const std::vector<ThrowEdge>& throws() const { return throws_; }

  // For each block, the header of the innermost loop around it, or kNoBlock. A header's own entry
  // is itself.
  std::vector<BlockId> FindLoopHeaders() const;

 private:
  void Connect(BlockId from, BlockId to);
  void FindThrows(const SampledFunction& function);
  void ConnectUnreachedBlocks(const SampledFunction& function);
  void Rank();

  std::vector<BasicBlock> blocks_;
  std::vector<BlockId> block_of_;
  std::vector<BlockId> by_rank_;
  std::vector<ThrowEdge> throws_;
  BlockId entry_ = 0;
};

}  // namespace fdo

#endif  // FDO_CODE_FLOW_GRAPH_H_
