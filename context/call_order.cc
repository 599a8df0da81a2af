#include "context/call_order.h"

#include <llvm/ADT/SCCIterator.h>

#include <algorithm>
#include <map>

namespace fdo {
namespace {

// LLVM's graph algorithms dictate the capitalised names.
struct CallGraphNode;

struct CallGraphEdge {
  CallGraphNode* Source;
  CallGraphNode* Target;
  Count Weight;

  // NOLINTNEXTLINE(google-explicit-constructor): they take an edge for its target.
  operator CallGraphNode*() const { return Target; }
};

struct CallGraphNode {
  std::string_view name;
  std::vector<CallGraphEdge> Edges;
};

struct CallGraphTraits {
  using NodeType = CallGraphNode;
  using NodeRef = CallGraphNode*;
  using EdgeType = CallGraphEdge;
  using ChildIteratorType = std::vector<CallGraphEdge>::const_iterator;

  static NodeRef getEntryNode(NodeRef entry) { return entry; }
  static ChildIteratorType child_begin(NodeRef node) { return node->Edges.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->Edges.end(); }
};

}  // namespace

std::vector<std::string_view> TopDownOrder(const ContextProfile& profile, Count cold_count) {
  std::map<std::string_view, CallGraphNode> functions;
  std::map<std::pair<std::string_view, std::string_view>, Count> calls;
  for (const ContextNode& node : profile.nodes()) {
    if (node.parent == nullptr) continue;
    functions[node.function].name = node.function;
    if (node.is_base()) continue;
    const bool is_counted = node.has_counts() && node.parent->has_counts();
    AddTo(calls[{node.parent->function, node.function}], is_counted ? node.CallCount() : 0);
  }
  for (const auto& [call, count] : calls) {
    if (cold_count != 0 && count <= cold_count) continue;
    CallGraphNode& caller = functions[call.first];
    caller.Edges.push_back({&caller, &functions[call.second], count});
  }
  CallGraphNode entry;
  for (auto& [name, function] : functions) entry.Edges.push_back({&entry, &function, 0});

  std::vector<std::string_view> order;
  for (auto cycle = llvm::scc_iterator<CallGraphNode*, CallGraphTraits>::begin(&entry);
       !cycle.isAtEnd(); ++cycle) {
    llvm::scc_member_iterator<CallGraphNode*, CallGraphTraits> members(*cycle);
    for (const CallGraphNode* function : *members) {
      if (function != &entry) order.push_back(function->name);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace fdo
