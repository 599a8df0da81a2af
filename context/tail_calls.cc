#include "context/tail_calls.h"

#include <algorithm>

namespace fdo {

TailCalls::TailCalls(const SampleCounts& samples, const SampledCode& code, size_t longest)
    : longest_(longest) {
  if (longest == 0) return;
  for (const BranchCount& branch : samples.branches) {
    const SampledFunction* target = code.Find(branch.to);
    if (target == nullptr || target->function.entry != branch.to) continue;
    const SampledFunction* source = code.Find(branch.from);
    const auto index = source == nullptr ? std::nullopt : source->InstructionAt(branch.from);
    if (!index) continue;
    const Instruction& instruction = source->instructions[*index];
    if (instruction.is_call()) {
      call_targets_[branch.from].insert(target);
    } else if (instruction.flow != Flow::kReturn && source != target) {
      jumps_from_[source].insert({branch.from, source, target});
      jump_targets_.insert(target);
    }
  }
}

// Searches breadth first. The path starts with the call.
std::vector<TailCalls::Edge> TailCalls::FindPath(ElfAddress call, const SampledFunction& callee,
                                                 const Edge* avoided) const {
  std::map<const SampledFunction*, Edge> reached_by;
  std::vector<const SampledFunction*> next;
  const auto follow = [&](const Edge& edge) {
    if ((avoided == nullptr || edge != *avoided) && reached_by.emplace(edge.target, edge).second) {
      next.push_back(edge.target);
    }
  };
  for (const SampledFunction* target : call_targets_.at(call)) follow({call, nullptr, target});
  for (size_t depth = 0; depth < longest_ && !next.empty(); ++depth) {
    for (const SampledFunction* function : std::exchange(next, {})) {
      const auto jumps = jumps_from_.find(function);
      if (jumps != jumps_from_.end()) std::ranges::for_each(jumps->second, follow);
    }
    if (reached_by.contains(&callee)) break;
  }
  std::vector<Edge> path;
  for (const SampledFunction* at = &callee; reached_by.contains(at); at = path.back().source) {
    path.push_back(reached_by.at(at));
  }
  std::ranges::reverse(path);
  return path;
}

const std::vector<ElfAddress>& TailCalls::Between(ElfAddress call, const SampledFunction& callee) {
  const auto [known, is_new] = known_.try_emplace({call, &callee});
  std::vector<ElfAddress>& jumps = known->second;
  if (!is_new || !jump_targets_.contains(&callee)) return jumps;
  const auto targets = call_targets_.find(call);
  if (targets == call_targets_.end() || targets->second.contains(&callee)) return jumps;
  const std::vector<Edge> path = FindPath(call, callee, nullptr);
  // Any other path without a cycle must leave out one of this path's edges.
  const bool is_unique = std::ranges::all_of(
      path, [&](const Edge& edge) { return FindPath(call, callee, &edge).empty(); });
  for (size_t i = 1; is_unique && i < path.size(); ++i) jumps.push_back(path[i].from);
  return jumps;
}

}  // namespace fdo
