#include "code/flow_graph.h"

#include <algorithm>
#include <utility>

namespace fdo {
namespace {

bool FallsThrough(const std::vector<Instruction>& instructions, size_t i) {
  const Instruction& instruction = instructions[i];
  return (instruction.flow <= Flow::kConditionalJump || instruction.is_call()) &&
         i + 1 < instructions.size() && instruction.end() == instructions[i + 1].address;
}

bool LooksLikePadding(const std::vector<Instruction>& instructions, const BasicBlock& block) {
  const Instruction& last = instructions[block.end - 1];
  return last.flow == Flow::kNext && last.end() % 8 == 0 && block.end - block.first <= 2 &&
         last.end() - instructions[block.first].address < 16;
}

// Pairs of instruction indices.
std::vector<std::pair<size_t, size_t>> FindJumps(const SampledFunction& function,
                                                 std::span<const BranchCount> taken) {
  std::vector<std::pair<size_t, size_t>> jumps;
  for (size_t i = 0; i < function.instructions.size(); ++i) {
    const Instruction& jump = function.instructions[i];
    if (jump.flow != Flow::kJump && jump.flow != Flow::kConditionalJump) continue;
    if (const auto target = function.InstructionAt(jump.target)) jumps.emplace_back(i, *target);
  }
  for (const BranchCount& branch : taken) {
    const auto from = function.InstructionAt(branch.from);
    if (!from || function.instructions[*from].flow != Flow::kIndirectJump) continue;
    if (const auto target = function.InstructionAt(branch.to)) jumps.emplace_back(*from, *target);
  }
  return jumps;
}

}  // namespace

FlowGraph::FlowGraph(const SampledFunction& function, std::span<const BranchCount> taken) {
  const std::vector<Instruction>& instructions = function.instructions;
  const std::vector<std::pair<size_t, size_t>> jumps = FindJumps(function, taken);
  const size_t entry = function.InstructionAt(function.function.entry).value_or(0);
  std::vector<bool> is_target(instructions.size());
  is_target[entry] = true;
  for (const auto& [from, to] : jumps) is_target[to] = true;

  block_of_.reserve(instructions.size());
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    const bool follows = i > 0 && FallsThrough(instructions, i - 1);
    if (!follows || is_target[i] || instructions[i - 1].flow == Flow::kConditionalJump) {
      blocks_.push_back({.first = i});
      if (follows) Connect(blocks_.size() - 2, blocks_.size() - 1);
    }
    blocks_.back().end = i + 1;
    block_of_.push_back(blocks_.size() - 1);
  }
  entry_ = block_of_[entry];
  for (const auto& [from, to] : jumps) Connect(block_of_[from], block_of_[to]);
  ConnectUnreachedBlocks(function);
  Rank();
}

void FlowGraph::Connect(BlockId from, BlockId to) {
  if (!blocks_[from].successors.empty() && blocks_[from].successors.back() == to) return;
  blocks_[from].successors.push_back(to);
  blocks_[to].predecessors.push_back(from);
}

void FlowGraph::ConnectUnreachedBlocks(const SampledFunction& function) {
  BlockId dispatch = kNoBlock;
  for (BlockId id = 0; id < blocks_.size(); ++id) {
    const bool unreached = blocks_[id].predecessors.empty() && id != entry_;
    if (unreached && LooksLikePadding(function.instructions, blocks_[id])) {
      for (const BlockId next : std::exchange(blocks_[id].successors, {})) {
        std::erase(blocks_[next].predecessors, id);
      }
    } else if (unreached && dispatch != kNoBlock) {
      Connect(dispatch, id);
    }
    if (function.instructions[blocks_[id].end - 1].flow == Flow::kIndirectJump) dispatch = id;
  }
}

void FlowGraph::Rank() {
  std::vector<bool> seen(blocks_.size());
  std::vector<std::pair<BlockId, size_t>> path;  // With the next successor to visit.
  const auto visit = [&](BlockId id) {
    if (!seen[id]) path.emplace_back(id, 0);
    seen[id] = true;
  };
  for (size_t root = 0; root <= blocks_.size(); ++root) {
    for (visit(root == 0 ? entry_ : root - 1); !path.empty();) {
      auto& [id, next] = path.back();
      if (next < blocks_[id].successors.size()) {
        visit(blocks_[id].successors[next++]);
      } else {
        by_rank_.push_back(id);
        path.pop_back();
      }
    }
  }
  std::ranges::reverse(by_rank_);
  for (uint32_t rank = 0; rank < by_rank_.size(); ++rank) blocks_[by_rank_[rank]].rank = rank;
}

// Inner loops come first. Each then stands for its blocks, so no block is walked twice.
std::vector<BlockId> FlowGraph::FindLoopHeaders() const {
  std::vector<BlockId> headers(blocks_.size(), kNoBlock);
  std::vector<BlockId> absorbed_by(blocks_.size(), kNoBlock);
  std::vector<BlockId> pending;
  for (size_t rank = by_rank_.size(); rank-- > 0;) {
    const BlockId header = by_rank_[rank];
    pending = blocks_[header].predecessors;
    while (!pending.empty()) {
      BlockId id = pending.back();
      pending.pop_back();
      if (blocks_[id].rank < rank) continue;
      while (absorbed_by[id] != kNoBlock) id = absorbed_by[id];
      if (headers[id] == kNoBlock) headers[id] = header;
      headers[header] = header;
      if (id == header) continue;
      absorbed_by[id] = header;
      pending.insert(pending.end(), blocks_[id].predecessors.begin(),
                     blocks_[id].predecessors.end());
    }
  }
  return headers;
}

}  // namespace fdo
