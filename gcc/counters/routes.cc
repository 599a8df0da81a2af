#include "gcc/counters/routes.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace fdo {
namespace {

constexpr size_t kMostDestinations = 4096;
constexpr float kCostOfStep = 0.002;
constexpr float kCostOfNever = 0.5;  // For an edge that GCC expects no run to take.
// A route through a block that left no trace may still be the true one, and an arc with no count
// misleads GCC more than one with a small count. So such a route gets a smaller share. One that
// misses a landmark which the code has costs more than this, and gets none.
constexpr float kMostExtraCost = 0.35;
constexpr double kSteepness = 10;
constexpr double kLeastProbability = 1e-3;

}  // namespace

const Destination* FindDestination(std::span<const Destination> destinations, NodeId node) {
  const auto found = std::ranges::lower_bound(destinations, node, {}, &Destination::node);
  return found == destinations.end() || found->node != node ? nullptr : &*found;
}

Routes::Routes(const StatementGraph& graph, std::span<const float> cost_to_miss, float limit)
    : graph_(graph),
      cost_to_miss_(cost_to_miss),
      limit_(limit),
      destinations_(graph.nodes.size()),
      visits_(graph.nodes.size()) {}

float Routes::CostOf(const StatementGraph::Edge& edge) const {
  return edge.probability == 0 ? kCostOfNever : kCostOfStep;
}

std::span<const Destination> Routes::From(NodeId from) {
  if (destinations_[from]) return *destinations_[from];
  std::vector<Destination>& found = destinations_[from].emplace();
  ++search_;
  using Entry = std::pair<float, NodeId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto leave = [&](NodeId node, float cost) {
    for (const uint32_t id : graph_.nodes[node].out) {
      const StatementGraph::Edge& edge = graph_.edges[id];
      const float sum = cost + CostOf(edge);
      Visit& visit = visits_[edge.to];
      if (sum > limit_ || (visit.search == search_ && visit.cost <= sum)) continue;
      visit = {search_, sum};
      queue.emplace(sum, edge.to);
    }
  };
  leave(from, 0);
  while (!queue.empty() && found.size() < kMostDestinations) {
    const auto [cost, node] = queue.top();
    queue.pop();
    if (cost > visits_[node].cost) continue;
    found.push_back({node, cost});
    leave(node, cost + cost_to_miss_[node]);
  }
  std::ranges::sort(found, {}, &Destination::node);
  return found;
}

// Lists the edges of the best routes to `node`, each after those that lead to it, with the
// likelihood of the routes that end in it. A node that is still being visited has none, which cuts
// the loops.
void Routes::CollectEdgesTo(NodeId node, NodeId from,
                            std::vector<std::pair<uint32_t, double>>& edges) {
  visits_[node] = {search_};
  const float best = FindDestination(*destinations_[from], node)->cost;
  std::vector<std::pair<uint32_t, double>> own;
  double sum = 0;
  for (const uint32_t id : graph_.nodes[node].in) {
    const StatementGraph::Edge& edge = graph_.edges[id];
    double likelihood = std::max<double>(edge.probability, kLeastProbability);
    if (edge.from != from) {
      const Destination* before = FindDestination(*destinations_[from], edge.from);
      if (before == nullptr) continue;
      if (before->cost + cost_to_miss_[edge.from] + CostOf(edge) > best + kMostExtraCost) continue;
      if (visits_[edge.from].search != search_) CollectEdgesTo(edge.from, from, edges);
      likelihood *=
          visits_[edge.from].likelihood * std::exp(-kSteepness * cost_to_miss_[edge.from]);
    }
    if (likelihood > 0) own.emplace_back(id, likelihood);
    sum += likelihood;
  }
  visits_[node].likelihood = sum;
  edges.insert(edges.end(), own.begin(), own.end());
}

void Routes::Spread(NodeId from, NodeId to, double count, std::vector<double>& edge_counts) {
  ++search_;
  std::vector<std::pair<uint32_t, double>> edges;
  CollectEdgesTo(to, from, edges);
  visits_[to].count = count;
  std::ranges::reverse(edges);
  for (const auto& [id, likelihood] : edges) {
    const StatementGraph::Edge& edge = graph_.edges[id];
    const double share = visits_[edge.to].count * (likelihood / visits_[edge.to].likelihood);
    edge_counts[id] += share;
    if (edge.from != from) visits_[edge.from].count += share;
  }
}

}  // namespace fdo
