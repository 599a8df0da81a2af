#include "context/context_layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/merge.h"

namespace fdo {
namespace {

bool IsCold(const ContextNode& node, Count hot) {
  return node.has_counts() && node.counts.total < hot;
}

// An inlined call is no longer counted in the caller's body.
void RemoveCall(FunctionProfile& caller, const ContextNode::Call& call) {
  const auto location = caller.body.find(call.first);
  if (location == caller.body.end()) return;
  auto& [count, targets] = location->second;
  if (const auto target = targets.find(call.second); target != targets.end()) {
    const Count calls = std::min(count, target->second);
    count -= calls;
    caller.total -= std::min(caller.total, calls);
    targets.erase(target);
  }
  if (count == 0) caller.body.erase(location);
}

void NestCallees(ContextNode& node, SourceProfile& out) {
  const bool has_counts = node.has_counts();
  for (const auto& [call, callee] : node.callees) {
    const bool callee_has_counts = callee->has_counts();
    NestCallees(*callee, out);
    if (!callee_has_counts) continue;
    const Name name = call.second;
    if (has_counts) {
      AddTo(node.counts.total, callee->counts.total);
      RemoveCall(node.counts, call);
      callee->counts.head = 0;
      node.counts.inlinees[{call.first, name}] = std::move(callee->counts);
    } else {
      MoveOrAdd(out.functions[{name}], callee->counts);
    }
  }
}

}  // namespace

ProfileSummary SummarizeContexts(const ContextProfile& profile) {
  SourceProfile sums;
  for (const ContextNode& node : profile.nodes()) {
    if (node.has_counts()) AddFunction(sums.functions[{node.function}], node.counts);
  }
  return Summarize(sums);
}

void MergeColdContexts(ContextProfile& profile, Count hot, size_t callers, bool trim) {
  std::map<ContextNode*, FunctionProfile> sums;
  for (size_t id = 0, size = profile.nodes().size(); id < size; ++id) {
    ContextNode& node = profile.nodes()[id];
    if (!IsCold(node, hot)) continue;
    node.counts.attributes = 0;
    AddFunction(sums[&profile.Truncate(node, callers)], std::exchange(node.counts, {}));
  }
  for (const auto& [node, sum] : sums) {
    if (!trim || sum.total >= hot || node->has_counts()) AddFunction(node->counts, sum);
  }
}

void TrimColdContexts(ContextProfile& profile, Count hot, bool only_bases) {
  for (ContextNode& node : profile.nodes()) {
    if (IsCold(node, hot) && (node.is_base() || !only_bases)) node.counts = {};
  }
}

SourceProfile ListContexts(ContextProfile& profile) {
  SourceProfile out{.traits = {.context_sensitive = true}};
  for (ContextNode& node : profile.nodes()) {
    if (node.has_counts()) out.functions[node.Context()] = std::move(node.counts);
  }
  return out;
}

SourceProfile NestContexts(ContextProfile& profile) {
  SourceProfile out;
  NestCallees(profile.root(), out);
  return out;
}

}  // namespace fdo
