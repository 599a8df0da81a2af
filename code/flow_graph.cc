#include "code/flow_graph.h"

#include <algorithm>
#include <utility>

#include "code/blocks.h"

namespace fdo {
namespace {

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
  const auto direct = std::ssize(jumps);
  const auto add_indirect = [&](ElfAddress source, ElfAddress target) {
    const auto from = function.InstructionAt(source);
    if (!from || function.instructions[*from].flow != Flow::kIndirectJump) return;
    if (const auto to = function.InstructionAt(target)) jumps.emplace_back(*from, *to);
  };
  for (const BranchCount& branch : taken) add_indirect(branch.from, branch.to);
  for (const JumpTable& table : function.jump_tables) {
    for (const ElfAddress jump : table.jumps) {
      for (const ElfAddress target : table.targets) add_indirect(jump, target);
    }
  }
  std::sort(jumps.begin() + direct, jumps.end());
  return jumps;
}

}  // namespace

FlowGraph::FlowGraph(const SampledFunction& function, std::span<const BranchCount> taken,
                     std::span<const ElfAddress> block_starts) {
  const std::vector<Instruction>& instructions = function.instructions;
  const std::vector<std::pair<size_t, size_t>> jumps = FindJumps(function, taken);
  const size_t entry = function.InstructionAt(function.function.entry).value_or(0);
  std::vector<ElfAddress> labels = {instructions[entry].address};
  for (const auto& [from, to] : jumps) labels.push_back(instructions[to].address);
  for (const JumpTable& table : function.jump_tables) {
    labels.insert(labels.end(), table.targets.begin(), table.targets.end());
  }
  for (const CallSite& site : function.call_sites) labels.push_back(site.landing_pad);
  labels.insert(labels.end(), block_starts.begin(), block_starts.end());
  std::ranges::sort(labels);

  const std::vector<BlockSpan> spans = SplitIntoBlocks(instructions, labels);
  blocks_.reserve(spans.size());
  block_of_.reserve(instructions.size());
  for (const BlockSpan& span : spans) {
    const BlockId id = blocks_.size();
    blocks_.push_back({span.first, span.end});
    block_of_.resize(span.end, id);
    if (span.is_fallen_into) Connect(id - 1, id);
  }
  entry_ = block_of_[entry];
  for (const auto& [from, to] : jumps) Connect(block_of_[from], block_of_[to]);
  FindThrows(function);
  ConnectUnreachedBlocks(function);
  Rank();
}

void FlowGraph::Connect(BlockId from, BlockId to) {
  if (!blocks_[from].successors.empty() && blocks_[from].successors.back() == to) return;
  blocks_[from].successors.push_back(to);
  blocks_[to].predecessors.push_back(from);
}

void FlowGraph::FindThrows(const SampledFunction& function) {
  const std::vector<Instruction>& instructions = function.instructions;
  for (const CallSite& site : function.call_sites) {
    const std::optional<size_t> pad = function.InstructionAt(site.landing_pad);
    if (!pad) continue;
    blocks_[block_of_[*pad]].is_landing_pad = true;
    size_t i = std::ranges::lower_bound(instructions, site.calls.begin, {}, &Instruction::address) -
               instructions.begin();
    for (; i < instructions.size() && instructions[i].address < site.calls.end; ++i) {
      if (instructions[i].is_call()) throws_.push_back({block_of_[i], block_of_[*pad]});
    }
  }
  std::ranges::sort(throws_);
  throws_.erase(std::ranges::unique(throws_).begin(), throws_.end());
}

void FlowGraph::ConnectUnreachedBlocks(const SampledFunction& function) {
  std::vector<ElfAddress> with_table;
  for (const JumpTable& table : function.jump_tables) {
    with_table.insert(with_table.end(), table.jumps.begin(), table.jumps.end());
  }
  std::ranges::sort(with_table);
  BlockId dispatch = kNoBlock;
  for (BlockId id = 0; id < blocks_.size(); ++id) {
    const bool unreached =
        blocks_[id].predecessors.empty() && id != entry_ && !blocks_[id].is_landing_pad;
    if (unreached && LooksLikePadding(function.instructions, blocks_[id])) {
      for (const BlockId next : std::exchange(blocks_[id].successors, {})) {
        std::erase(blocks_[next].predecessors, id);
      }
    } else if (unreached && dispatch != kNoBlock) {
      Connect(dispatch, id);
    }
    const Instruction& last = function.instructions[blocks_[id].end - 1];
    if (last.flow == Flow::kIndirectJump && !std::ranges::binary_search(with_table, last.address)) {
      dispatch = id;
    }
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
