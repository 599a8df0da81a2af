#include "gcc/unseen_runs.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "model/walk.h"

namespace fdo {
namespace {

bool RanThrough(const BasicBlock& block, const std::vector<Count>& counts) {
  return counts[block.first] > 0 && counts[block.end - 1] > 0;
}

// For each block, the one before it on the way that has the fewest blocks without a count. A way
// starts at a block that is its own predecessor here.
std::vector<BlockId> FindWays(const FlowGraph& graph, const std::vector<Count>& counts) {
  const std::vector<BasicBlock>& blocks = graph.blocks();
  std::vector<BlockId> before(blocks.size(), kNoBlock);
  std::deque<BlockId> queue;
  const auto reach = [&](BlockId id, BlockId from) {
    if (before[id] != kNoBlock) return;
    before[id] = from;
    queue.insert(RanThrough(blocks[id], counts) ? queue.begin() : queue.end(), id);
  };
  reach(graph.entry(), graph.entry());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (blocks[id].is_landing_pad && counts[blocks[id].first] > 0) reach(id, id);
  }
  while (!queue.empty()) {
    const BlockId id = queue.front();
    queue.pop_front();
    for (const BlockId next : blocks[id].successors) reach(next, id);
  }
  return before;
}

}  // namespace

std::unordered_set<ElfAddress> FindUnseenEntries(const SampledCode& code,
                                                 const ExecutionCounts& counts) {
  const std::vector<SampledFunction>& functions = code.functions();
  std::unordered_set<ElfAddress> entries;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (counts.functions[i].entries_from_outside == 0 && counts.functions[i].Executed() > 0)
      entries.insert(functions[i].function.entry);
  }
  for (size_t i = 0; i < functions.size(); ++i) {
    for (const BranchCount& branch : counts.functions[i].branches) {
      if (!functions[i].function.Contains(branch.to)) entries.erase(branch.to);
    }
  }
  return entries;
}

void AddUnseenRuns(const SampledFunction& function, const FlowGraph& graph,
                   const std::unordered_set<ElfAddress>& unseen_entries, FunctionCounts& counts) {
  const auto calls_out = [&](const Instruction& instruction) {
    return instruction.target != 0 && instruction.flow != Flow::kConditionalJump &&
           !function.function.Contains(instruction.target);
  };
  const auto run = [&](uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; ++i) {
      if (counts.instructions[i] > 0) continue;
      counts.instructions[i] = 1;
      const Instruction& call = function.instructions[i];
      if (!calls_out(call)) continue;
      counts.branches.insert(
          std::ranges::upper_bound(counts.branches, call.address, {}, &BranchCount::from),
          {.from = call.address, .to = call.target, .count = 1});
    }
  };
  const std::vector<BlockId> before = FindWays(graph, counts.instructions);
  std::vector<bool> is_joined(before.size());
  const auto must_have_run = [&](uint32_t i) {
    const Instruction& call = function.instructions[i];
    return counts.instructions[i] > 0 || (calls_out(call) && unseen_entries.contains(call.target));
  };
  const std::vector<BasicBlock>& blocks = graph.blocks();
  for (BlockId goal = 0; goal < blocks.size(); ++goal) {
    uint32_t end = blocks[goal].end;
    while (end > blocks[goal].first && !must_have_run(end - 1)) --end;
    if (end == blocks[goal].first || before[goal] == kNoBlock) continue;
    run(blocks[goal].first, end);
    for (BlockId id = goal; before[id] != id && !is_joined[id]; id = before[id]) {
      is_joined[id] = true;
      const BasicBlock& earlier = blocks[before[id]];
      if (!RanThrough(earlier, counts.instructions)) run(earlier.first, earlier.end);
    }
  }
}

void AddCalledFunctions(SourceProfile& profile) {
  std::unordered_map<Name, Count> calls;
  ForEachInstance(profile, [&](Name, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) {
      for (const auto& [target, count] : counts.call_targets) AddTo(calls[target], count);
    }
  });
  for (const auto& [name, count] : calls) {
    FunctionProfile& function = profile.functions[{name}];
    if (function.total == 0) function.head = count;
  }
}

}  // namespace fdo
