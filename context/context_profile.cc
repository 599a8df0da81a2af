#include "context/context_profile.h"

#include <algorithm>

#include "model/merge.h"

namespace fdo {

Count ContextNode::EntryCount() const {
  if (counts.head != 0) return counts.head;
  const Count first = counts.body.empty() ? 0 : counts.body.begin()->second.count;
  return first == 0 && counts.total != 0 ? 1 : first;
}

Count ContextNode::CallCount() const {
  const auto location = parent->counts.body.find(call_site);
  if (location == parent->counts.body.end()) return EntryCount();
  const auto target = location->second.call_targets.find(function);
  return std::max(EntryCount(), target == location->second.call_targets.end() ? 0 : target->second);
}

FunctionContext ContextNode::Context() const {
  FunctionContext context{function};
  for (const ContextNode* node = this; !node->is_base(); node = node->parent) {
    context.callers.push_back({node->parent->function, node->call_site});
  }
  std::ranges::reverse(context.callers);
  return context;
}

ContextNode& ContextProfile::Callee(CallPlace place, Name function) {
  std::map<ContextNode::Call, ContextNode*>& callees = place.caller->callees;
  if (const auto known = callees.find({place.site, function}); known != callees.end()) {
    return *known->second;
  }
  ContextNode& node = nodes_.emplace_back();
  node.id = nodes_.size() - 1;
  node.function = function;
  Attach(node, place);
  return node;
}

ContextNode& ContextProfile::Enter(CallPlace place, Name function) {
  if (const auto known = place.caller->callees.find({place.site, function});
      known != place.caller->callees.end()) {
    return *known->second;
  }
  std::vector<std::pair<Name, Location>> frames;
  for (CallPlace at = place; !at.caller->is_root();
       at = {at.caller->parent, at.caller->call_site}) {
    frames.emplace_back(at.caller->function, at.site);
  }
  const size_t length = RecursionLength(frames, longest_recursion_);
  for (size_t i = 0; i < length; ++i) place.caller = place.caller->parent;
  if (frames.size() - length > kMaxContextDepth) {
    place.caller = &Truncate(*place.caller, kMaxContextDepth / 2);
  }
  return Callee(place, function);
}

ContextNode& ContextProfile::Enter(const FunctionContext& context) {
  CallPlace place = no_caller();
  for (const CallerFrame& frame : context.callers) {
    place = {&Enter(place, frame.function), frame.call_site};
  }
  return Enter(place, context.function);
}

ContextNode& ContextProfile::Truncate(ContextNode& node, size_t depth) {
  if (node.is_base()) return node;
  if (depth == 0) return Callee(no_caller(), node.function);
  return Callee({&Truncate(*node.parent, depth - 1), node.call_site}, node.function);
}

void ContextProfile::MergeIntoBase(ContextNode& node) {
  if (node.is_base()) return;
  node.parent->callees.erase({node.call_site, node.function});
  Attach(node, no_caller());
}

// Moves `node` to `place`, or merges it into the node that is there.
void ContextProfile::Attach(ContextNode& node, CallPlace place) {
  const auto [entry, is_new] =
      place.caller->callees.try_emplace({place.site, node.function}, &node);
  node.call_site = place.site;
  node.parent = is_new ? place.caller : nullptr;
  if (is_new) return;
  ContextNode& twin = *entry->second;
  if (twin.counts.body.size() < node.counts.body.size()) std::swap(twin.counts, node.counts);
  AddFunction(twin.counts, std::exchange(node.counts, {}));
  for (const auto& [call, callee] : std::exchange(node.callees, {})) {
    Attach(*callee, {&twin, call.first});
  }
}

}  // namespace fdo
