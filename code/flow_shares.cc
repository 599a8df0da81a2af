#include "code/flow_shares.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace fdo {
namespace {

// Takes the nodes out one by one, and joins each one's predecessors to its successors. With the
// least connected first, a control flow graph stays sparse.
class NodeEliminator {
 public:
  NodeEliminator(const FlowNetwork& network, const std::vector<double>& shares)
      : nodes_(network.nodes.size()) {
    for (size_t i = 0; i < shares.size(); ++i) {
      if (shares[i] > 0) Join(network.edges[i].from, network.edges[i].to, shares[i]);
    }
  }

  std::vector<double> Visits() {
    std::set<std::pair<size_t, uint32_t>> queue;
    for (uint32_t i = 1; i < nodes_.size(); ++i) queue.emplace(CostOf(i), i);
    std::vector<uint32_t> order;
    while (!queue.empty()) {
      const auto [cost, node] = queue.extract(queue.begin()).value();
      if (CostOf(node) > cost) {
        queue.emplace(CostOf(node), node);
      } else {
        Eliminate(order.emplace_back(node));
      }
    }
    std::vector<double> visits(nodes_.size());
    visits[0] = 1;
    for (const uint32_t node : std::views::reverse(order)) {
      for (const auto& [from, share] : nodes_[node].in) visits[node] += visits[from] * share;
    }
    return visits;
  }

 private:
  static constexpr double kLeastShareLeaving = 1e-6;

  struct Node {
    std::map<uint32_t, double> in;  // Once it is out, its visits for one of each predecessor.
    std::set<uint32_t> out;
  };

  size_t CostOf(uint32_t node) const { return nodes_[node].in.size() * nodes_[node].out.size(); }

  void Join(uint32_t from, uint32_t to, double share) {
    nodes_[to].in[from] += share;
    nodes_[from].out.insert(to);
  }

  void Eliminate(uint32_t index) {
    Node& node = nodes_[index];
    const double rounds = 1 / std::max(1 - node.in[index], kLeastShareLeaving);
    node.in.erase(index);
    node.out.erase(index);
    for (auto& [from, share] : node.in) {
      share *= rounds;
      nodes_[from].out.erase(index);
    }
    for (const uint32_t to : node.out) {
      const double onwards = nodes_[to].in.extract(index).mapped();
      for (const auto& [from, share] : node.in) Join(from, to, share * onwards);
    }
  }

  std::vector<Node> nodes_;
};

// When a depth-first search from node 0 came to a node and left it. Both are 0 if it never came.
struct SearchTimes {
  uint32_t first = 0;
  uint32_t last = 0;

  bool Holds(SearchTimes other) const { return first <= other.first && other.first < last; }
};

using EdgeLists = std::vector<std::vector<uint32_t>>;

std::vector<SearchTimes> SearchDepthFirst(const FlowNetwork& network, const EdgeLists& out) {
  std::vector<SearchTimes> times(out.size());
  uint32_t clock = times[0].first = 1;
  for (std::vector<std::pair<uint32_t, size_t>> path = {{0, 0}}; !path.empty();) {
    auto& [node, next] = path.back();
    if (next == out[node].size()) {
      times[node].last = ++clock;
      path.pop_back();
    } else if (const uint32_t to = network.edges[out[node][next++]].to; times[to].first == 0) {
      times[to].first = ++clock;
      path.emplace_back(to, 0);
    }
  }
  return times;
}

}  // namespace

std::vector<double> FlowFromShares(const FlowNetwork& network, const std::vector<double>& shares) {
  const std::vector<double> visits = NodeEliminator(network, shares).Visits();
  std::vector<double> flow = shares;
  for (size_t i = 0; i < flow.size(); ++i) flow[i] *= visits[network.edges[i].from];
  return flow;
}

// A loop is the nodes below its head in the search from which a path leads back to the head.
std::vector<double> LargestShares(const FlowNetwork& network, const FlowCounts<Count>& flow) {
  EdgeLists in(network.nodes.size());
  EdgeLists out(network.nodes.size());
  for (uint32_t i = 0; i < network.edges.size(); ++i) {
    in[network.edges[i].to].push_back(i);
    out[network.edges[i].from].push_back(i);
  }
  const std::vector<SearchTimes> times = SearchDepthFirst(network, out);
  std::vector<double> largest(network.edges.size(), 1);
  std::vector<uint32_t> head_of(in.size());
  for (uint32_t head = 1; head < in.size(); ++head) {
    std::vector<uint32_t> loop = {head};
    head_of[head] = head;
    double entries = 1;
    bool is_loop = false;
    for (size_t next = 0; next < loop.size(); ++next) {
      for (const uint32_t edge : in[loop[next]]) {
        const uint32_t from = network.edges[edge].from;
        const bool is_inside = times[head].Holds(times[from]);
        is_loop |= is_inside;
        if (!is_inside) entries += static_cast<double>(flow.edges[edge]);
        if (is_inside && std::exchange(head_of[from], head) != head) loop.push_back(from);
      }
    }
    if (!is_loop) continue;
    for (const uint32_t node : loop) {
      const double share = entries / (static_cast<double>(flow.nodes[node]) + 1);
      for (const uint32_t edge : out[node]) {
        if (head_of[network.edges[edge].to] != head) largest[edge] = std::min(largest[edge], share);
      }
    }
  }
  return largest;
}

}  // namespace fdo
