#include "samples/context_tree.h"

namespace fdo {

ContextId ContextTree::Push(ContextId caller, uint64_t call) {
  const Node node{caller, call};
  if (const auto known = pushed_.find(node); known != pushed_.end()) return known->second;
  std::vector<uint64_t> calls = Calls(caller);
  calls.insert(calls.begin(), call);
  ContextId context = caller;
  if (const size_t length = RecursionLength(calls, longest_recursion_); length > 0) {
    for (size_t i = 1; i < length; ++i) context = parent(context);
  } else if (calls.size() > kMaxContextDepth) {
    context = Push(Truncate(caller, kMaxContextDepth / 2), call);
  } else {
    context = nodes_.size();
    nodes_.push_back(node);
  }
  return pushed_[node] = context;
}

std::vector<uint64_t> ContextTree::Calls(ContextId context) const {
  std::vector<uint64_t> calls;
  for (; context != kRootContext; context = parent(context)) calls.push_back(call(context));
  return calls;
}

ContextId ContextTree::Truncate(ContextId context, size_t depth) {
  const std::vector<uint64_t> calls = Calls(context);
  if (calls.size() <= depth) return context;
  ContextId truncated = kRootContext;
  while (depth > 0) truncated = Push(truncated, calls[--depth]);
  return truncated;
}

}  // namespace fdo
