#include "code/flow_paths.h"

#include <algorithm>

namespace fdo {
namespace {

struct CountedExit {
  BlockId to;
  Count left;
};

// With one more node for the outside, so that every path is a circle. The busiest exit is last.
std::vector<std::vector<CountedExit>> ExitsOf(const CountedFunction& function) {
  const BlockId outside = function.blocks.size();
  std::vector<std::vector<CountedExit>> exits(outside + 1);
  std::vector<Count> from_outside = function.blocks;
  std::vector<Count> to_outside = function.blocks;
  for (const CountedEdge& edge : function.edges) {
    if (edge.count == 0) continue;
    exits[edge.from].push_back({edge.to, edge.count});
    to_outside[edge.from] -= std::min(to_outside[edge.from], edge.count);
    from_outside[edge.to] -= std::min(from_outside[edge.to], edge.count);
  }
  for (BlockId id = 0; id < outside; ++id) {
    if (to_outside[id] > 0) exits[id].push_back({outside, to_outside[id]});
    if (from_outside[id] > 0) exits[outside].push_back({id, from_outside[id]});
  }
  for (std::vector<CountedExit>& some : exits)
    std::ranges::stable_sort(some, {}, &CountedExit::left);
  return exits;
}

}  // namespace

void ForEachFlowPath(const CountedFunction& function,
                     const std::function<void(const FlowPath&)>& visit) {
  std::vector<std::vector<CountedExit>> exits = ExitsOf(function);
  const BlockId outside = function.blocks.size();
  constexpr size_t kNotOnWalk = ~size_t{0};
  std::vector<size_t> position(exits.size(), kNotOnWalk);
  std::vector<BlockId> walk;
  // The outside goes first, so it is only ever at the start of a walk.
  for (BlockId start = outside + 1; start-- > 0;) {
    walk = {start};
    position[start] = 0;
    while (!exits[walk.back()].empty()) {
      const BlockId next = exits[walk.back()].back().to;
      if (position[next] == kNotOnWalk) {
        position[next] = walk.size();
        walk.push_back(next);
        continue;
      }
      const std::span<const BlockId> circle = std::span(walk).subspan(position[next]);
      Count count = kMaxCount;
      for (const BlockId id : circle) count = std::min(count, exits[id].back().left);
      visit({circle.subspan(next == outside ? 1 : 0), next != outside, count});
      for (const BlockId id : circle) {
        exits[id].back().left -= count;
        if (exits[id].back().left == 0) exits[id].pop_back();
      }
      for (; walk.back() != next; walk.pop_back()) position[walk.back()] = kNotOnWalk;
    }
    for (const BlockId id : walk) position[id] = kNotOnWalk;
  }
}

}  // namespace fdo
