#include "code/flow_solver.h"

#include <algorithm>

namespace fdo {
namespace {

constexpr int kSweeps = 100;
constexpr int kSweepsToStartEdges = 10;
constexpr double kBalanceWeight = 60;  // Of the rule, against the weights of the measurements.
// A count's variance is the count itself, as for any count of random events, plus this floor.
constexpr double kLeastVariance = 0.2;
// A node is slow if its measurement is more than this many times its fitted count.
constexpr double kSlowNode = 1.5;

struct Node {
  double count = 0;
  double in = 0;
  double out = 0;
  double in_weight = 0;
  double out_weight = 0;

  double variance() const { return count + kLeastVariance; }
};

void FitEdge(const Measurement& measured, double& count, Node& from, Node& to) {
  const double push = from.out_weight / from.variance();
  const double pull = to.in_weight / to.variance();
  const double hold = measured.weight == 0 ? 0 : measured.weight / (count + kLeastVariance);
  if (push + pull + hold == 0) return;
  const double wanted = (push * (from.count - from.out) + pull * (to.count - to.in) +
                         hold * (measured.count - count)) /
                        (push + pull + hold);
  const double change = std::max(wanted, -count);
  count += change;
  from.out += change;
  to.in += change;
}

void FitNode(const Measurement& measured, bool measures_time, Node& node) {
  double weight = measured.weight;
  if (measures_time) {
    weight *= std::min(1.0, kSlowNode * node.variance() / (measured.count + kLeastVariance));
  }
  const double all = weight + node.in_weight + node.out_weight;
  if (all == 0) return;
  node.count =
      (weight * measured.count + node.in_weight * node.in + node.out_weight * node.out) / all;
}

// A fit moves a small count only in small steps, so what was not measured must start near its end.
FlowNetwork WithGapsFilled(FlowNetwork network) {
  FlowCounts<double> start;
  for (const FlowNetwork::Node& node : network.nodes) start.nodes.push_back(node.measured.count);
  for (const FlowNetwork::Edge& edge : network.edges) start.edges.push_back(edge.measured.count);
  const FlowCounts<Count> flow = BalanceFlow(network, start);
  const auto fill = [](Measurement& measured, Count count) {
    if (measured.weight == 0) measured.count = static_cast<double>(count);
  };
  for (size_t i = 0; i < flow.nodes.size(); ++i) fill(network.nodes[i].measured, flow.nodes[i]);
  for (size_t i = 0; i < flow.edges.size(); ++i) fill(network.edges[i].measured, flow.edges[i]);
  return network;
}

}  // namespace

FlowCounts<double> FitFlow(const FlowNetwork& network, bool measures_time) {
  std::vector<Node> nodes;
  nodes.reserve(network.nodes.size());
  for (const FlowNetwork::Node& node : network.nodes) {
    nodes.push_back({.count = node.measured.count,
                     .in_weight = node.is_source ? 0 : kBalanceWeight,
                     .out_weight = node.is_sink ? 0 : kBalanceWeight});
  }
  FlowCounts<double> counts;
  for (const FlowNetwork::Edge& edge : network.edges) {
    counts.edges.push_back(edge.measured.count);
    nodes[edge.from].out += edge.measured.count;
    nodes[edge.to].in += edge.measured.count;
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (size_t i = 0; i < network.edges.size(); ++i) {
      const FlowNetwork::Edge& edge = network.edges[i];
      FitEdge(edge.measured, counts.edges[i], nodes[edge.from], nodes[edge.to]);
    }
    if (sweep < kSweepsToStartEdges) continue;
    for (size_t i = 0; i < nodes.size(); ++i) {
      FitNode(network.nodes[i].measured, measures_time, nodes[i]);
    }
  }
  counts.nodes.reserve(nodes.size());
  for (const Node& node : nodes) counts.nodes.push_back(node.count);
  return counts;
}

FlowCounts<Count> SolveFlow(const FlowNetwork& network) {
  return BalanceFlow(network, FitFlow(WithGapsFilled(network)));
}

}  // namespace fdo
