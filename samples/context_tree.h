// Interned call stacks. A context is a caller's context and one more frame, so a stack of any depth
// is one number. The root is the empty stack.

#ifndef FDO_SAMPLES_CONTEXT_TREE_H_
#define FDO_SAMPLES_CONTEXT_TREE_H_

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "samples/sample_counts.h"

namespace fdo {

// A stack that would grow deeper loses its outer half, so that passes may recurse.
inline constexpr size_t kMaxContextDepth = 900;

inline constexpr size_t kUnlimited = ~size_t{0};

// The length of the shortest run of frames, up to `longest`, with which `innermost_first` starts
// twice over; 0 if there is none. Dropping one copy folds a round of recursion into the last.
template <class Frame>
size_t RecursionLength(const std::vector<Frame>& innermost_first, size_t longest) {
  const auto begin = innermost_first.begin();
  for (size_t length = 1; length <= std::min(longest, innermost_first.size() / 2); ++length) {
    if (std::equal(begin, begin + length, begin + length)) return length;
  }
  return 0;
}

class ContextTree {
 public:
  // Recursion through at most `longest_recursion` frames adds no contexts.
  explicit ContextTree(size_t longest_recursion) : longest_recursion_(longest_recursion) {}

  // The context of a function that the instruction at `call` called from `caller`.
  ContextId Push(ContextId caller, uint64_t call);

  // A parent's id is below its children's.
  ContextId parent(ContextId context) const { return nodes_[context].parent; }
  uint64_t call(ContextId context) const { return nodes_[context].call; }
  size_t size() const { return nodes_.size(); }

  // Innermost first.
  std::vector<uint64_t> Calls(ContextId context) const;

  // The context of the `depth` innermost calls.
  ContextId Truncate(ContextId context, size_t depth);

 private:
  struct Node {
    ContextId parent = kRootContext;
    uint64_t call = 0;

    friend bool operator==(const Node&, const Node&) = default;
  };
  struct Hash {
    size_t operator()(const Node& node) const {
      return node.call * 0x9e3779b97f4a7c15 + node.parent;
    }
  };

  size_t longest_recursion_;
  std::vector<Node> nodes_{1};
  std::unordered_map<Node, ContextId, Hash> pushed_;
};

}  // namespace fdo

#endif  // FDO_SAMPLES_CONTEXT_TREE_H_
