#include "code/counted_code.h"

#include <algorithm>

#include "code/block_flow.h"

namespace fdo {
namespace {

// A stack has one branch more than it has ranges. Leaving out the branches that no range followed
// puts both on one scale.
Count Taken(const std::vector<BranchCount>& branches, ElfAddress from, ElfAddress to) {
  const auto ends = [](const BranchCount& branch) { return std::pair(branch.from, branch.to); };
  const auto found = std::ranges::lower_bound(branches, std::pair(from, to), {}, ends);
  if (found == branches.end() || ends(*found) != std::pair(from, to)) return 0;
  return found->count - std::min(found->count, found->unfollowed);
}

// A kernel turns jumps into no-ops and back as it runs, and a module does not hold the targets of
// jumps between its sections. The samples show what such an instruction was.
SampledFunction AsItRan(const SampledFunction& function, const std::vector<BranchCount>& branches) {
  SampledFunction ran{
      function.function, {}, function.instructions, function.jump_tables, function.call_sites};
  for (Instruction& instruction : ran.instructions) {
    if (instruction.flow == Flow::kJump) instruction.flow = Flow::kConditionalJump;
  }
  for (const BranchCount& branch : branches) {
    const std::optional<size_t> from = ran.InstructionAt(branch.from);
    if (!from || !ran.function.Contains(branch.to) ||
        ran.instructions[*from].flow > Flow::kConditionalJump) {
      continue;
    }
    ran.instructions[*from].flow = Flow::kConditionalJump;
    ran.instructions[*from].target = branch.to;
  }
  return ran;
}

void CountEdges(const SampledFunction& function, const FunctionCounts& counts,
                CountedFunction& counted) {
  if (counts.instructions.empty()) return;
  const std::vector<BasicBlock>& blocks = counted.graph.blocks();
  std::vector<Count> ending(counts.instructions.size());  // These ranges did not run on.
  for (const auto& [last, count] : counts.range_ends) AddTo(ending[last], count);
  std::vector<Count> entered(blocks.size());
  for (CountedEdge& edge : counted.edges) {
    const Instruction& last = function.instructions[blocks[edge.from].end - 1];
    if (last.is_call()) continue;
    const ElfAddress target = function.instructions[blocks[edge.to].first].address;
    edge.count = Taken(counts.branches, last.address, target);
    if (last.end() == target) {
      const Count ran = counts.instructions[blocks[edge.from].end - 1];
      AddTo(edge.count, ran - std::min(ran, ending[blocks[edge.from].end - 1]));
    }
    AddTo(entered[edge.to], edge.count);
  }
  // A call may never return, so its edge gets what the other edges leave unexplained.
  for (CountedEdge& edge : counted.edges) {
    if (!function.instructions[blocks[edge.from].end - 1].is_call()) continue;
    const Count ran = counted.blocks[edge.to];
    if (counted.blocks[edge.from] > 0) edge.count = ran - std::min(ran, entered[edge.to]);
  }
}

}  // namespace

CountedFunction CountedCode::Measured(const SampledFunction& function,
                                      std::span<const ElfAddress> block_starts) const {
  const FunctionCounts& counts = counts_.functions[code_.IndexOf(function)];
  CountedFunction counted{
      code_.patches_itself() && has_branches_
          ? FlowGraph(AsItRan(function, counts.branches), counts.branches, block_starts)
          : FlowGraph(function, counts.branches, block_starts)};
  for (const BasicBlock& block : counted.graph.blocks()) {
    counted.blocks.push_back(counts.instructions.empty() ? 0 : counts.instructions[block.first]);
  }
  for (const BlockId id : counted.graph.by_rank()) {
    for (const BlockId next : counted.graph.blocks()[id].successors) {
      counted.edges.push_back({id, next});
    }
  }
  if (has_branches_) {
    CountEdges(function, counts, counted);
  } else {
    Solve(function, counted);
  }
  return counted;
}

CountedFunction CountedCode::Balanced(const SampledFunction& function) const {
  CountedFunction counted = Measured(function);
  Balance(function, counted);
  return counted;
}

void CountedCode::Balance(const SampledFunction& function, CountedFunction& counted) const {
  if (has_branches_) Solve(function, counted);
}

void CountedCode::Solve(const SampledFunction& function, CountedFunction& counted) const {
  FlowNetwork network = NetworkOf(function, counted.graph);
  for (size_t i = 0; i < counted.blocks.size(); ++i) {
    network.nodes[i].measured = {static_cast<double>(counted.blocks[i]), 1};
  }
  for (size_t i = 0; has_branches_ && i < counted.edges.size(); ++i) {
    network.edges[i].measured = {static_cast<double>(counted.edges[i].count), 1};
  }
  for (const ThrowEdge& edge : counted.graph.throws()) {
    if (counted.blocks[edge.to] > 0) network.nodes[edge.from].is_sink = true;
  }
  FlowCounts<Count> flow = SolveFlow(network);
  counted.blocks = std::move(flow.nodes);
  for (size_t i = 0; i < counted.edges.size(); ++i) counted.edges[i].count = flow.edges[i];
}

}  // namespace fdo
