// The likeliest ways from one node of a statement graph to another, for a run that showed no
// landmark in between.

#ifndef FDO_GCC_COUNTERS_ROUTES_H_
#define FDO_GCC_COUNTERS_ROUTES_H_

#include <optional>
#include <span>
#include <vector>

#include "gcc/counters/statement_graph.h"

namespace fdo {

struct Destination {
  NodeId node;
  float cost;  // Of missing the nodes on the way.
};

class Routes {
 public:
  // A route that would cost more than `limit` does not exist.
  Routes(const StatementGraph& graph, std::span<const float> cost_to_miss, float limit);

  // Sorted by node. It has `from` itself only if a loop leads back to it.
  std::span<const Destination> From(NodeId from);

  // Adds `count` runs to the edges between two nodes that a route joins. Where the machine code
  // does not tell routes apart, as for a conditional move, they share by GCC's guess.
  void Spread(NodeId from, NodeId to, double count, std::vector<double>& edge_counts);

 private:
  struct Visit {
    uint32_t search = 0;
    float cost = 0;
    double likelihood = 0;
    double count = 0;
  };

  float CostOf(const StatementGraph::Edge& edge) const;
  void CollectEdgesTo(NodeId node, NodeId from, std::vector<std::pair<uint32_t, double>>& edges);

  const StatementGraph& graph_;
  std::span<const float> cost_to_miss_;
  float limit_;
  std::vector<std::optional<std::vector<Destination>>> destinations_;
  std::vector<Visit> visits_;
  uint32_t search_ = 0;
};

// The destination that is `node`, or null.
const Destination* FindDestination(std::span<const Destination> destinations, NodeId node);

}  // namespace fdo

#endif  // FDO_GCC_COUNTERS_ROUTES_H_
