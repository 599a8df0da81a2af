// A profile for each calling context, as a tree of source functions.
//
// A node is a function as called along the path from the root. Calls that the profiled build had
// inlined are nodes like any other. The root's children are the base profiles, which hold the
// counts that have no context.

#ifndef FDO_CONTEXT_CONTEXT_PROFILE_H_
#define FDO_CONTEXT_CONTEXT_PROFILE_H_

#include <deque>
#include <map>
#include <utility>

#include "model/source_profile.h"
#include "samples/context_tree.h"

namespace fdo {

struct ContextNode {
  using Call = std::pair<Location, Name>;

  ContextId id = kRootContext;
  Name function;
  Location call_site;             // In the parent.
  ContextNode* parent = nullptr;  // Null for the root, and once merged into another node.
  FunctionProfile counts;         // With no inlinees.
  std::map<Call, ContextNode*> callees;

  bool is_root() const { return id == kRootContext; }
  bool is_base() const { return parent != nullptr && parent->is_root(); }

  // False for a function that was only seen on the way to others.
  bool has_counts() const { return counts.head != 0 || !counts.body.empty(); }

  // The head count or, failing that, the count of the first location.
  Count EntryCount() const;

  // How often the parent called it, by the better of the two ends' counts.
  Count CallCount() const;

  FunctionContext Context() const;
};

// The place in a caller from which a function is entered.
struct CallPlace {
  ContextNode* caller;
  Location site;
};

class ContextProfile {
 public:
  // Recursion through at most `longest_recursion` frames adds no nodes, and counts are kept under
  // at most `depth` callers.
  ContextProfile(size_t longest_recursion, size_t depth)
      : longest_recursion_(longest_recursion), depth_(depth) {}
  ContextProfile(const ContextProfile&) = delete;
  ContextProfile& operator=(const ContextProfile&) = delete;

  ContextNode& root() { return nodes_[kRootContext]; }
  const ContextNode& root() const { return nodes_[kRootContext]; }
  CallPlace no_caller() { return {&root(), {}}; }

  // By id. References stay valid as nodes are added.
  std::deque<ContextNode>& nodes() { return nodes_; }
  const std::deque<ContextNode>& nodes() const { return nodes_; }

  // The node of `function` when called from `place`.
  ContextNode& Enter(CallPlace place, Name function);
  ContextNode& Enter(const FunctionContext& context);

  // The node that takes the counts of `node` under the limit on depth.
  ContextNode& Limit(ContextNode& node) {
    return depth_ == kUnlimited ? node : Truncate(node, depth_);
  }

  // The node of the same function under its `depth` innermost callers.
  ContextNode& Truncate(ContextNode& node, size_t depth);

  // Adds `node` and all below it to its function's base profile.
  void MergeIntoBase(ContextNode& node);

 private:
  ContextNode& Callee(CallPlace place, Name function);
  void Attach(ContextNode& node, CallPlace place);

  size_t longest_recursion_;
  size_t depth_;
  std::deque<ContextNode> nodes_{1};
};

}  // namespace fdo

#endif  // FDO_CONTEXT_CONTEXT_PROFILE_H_
