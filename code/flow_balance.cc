// BalanceFlow. Each node becomes an arc between two junctions, and one more junction stands for the
// outside, so that the rule is the same everywhere: a junction keeps nothing.

#include <algorithm>
#include <cmath>
#include <functional>

#include "code/flow_solver.h"

namespace fdo {
namespace {

constexpr double kLargestCount = 0x1p52;
// So that among arcs with no measurement, a short and busy path is the cheapest.
constexpr double kLeastWeight = 1e-9;

// A junction sums any number of arcs.
__extension__ using Surplus = __int128;

class Balancer {
 public:
  explicit Balancer(size_t junctions) : junctions_(junctions) {}

  void AddArc(size_t from, size_t to, double count, const Measurement& measured) {
    const Surplus whole = std::llround(std::clamp(count, 0.0, kLargestCount));
    const double cost =
        (measured.weight + kLeastWeight) / std::sqrt(std::max({count, measured.count, 0.0}) + 1);
    junctions_[from].arcs.push_back(arcs_.size());
    junctions_[to].arcs.push_back(arcs_.size());
    junctions_[from].surplus -= whole;
    junctions_[to].surplus += whole;
    arcs_.push_back({static_cast<uint32_t>(from), static_cast<uint32_t>(to), cost, whole});
  }

  double surplus(size_t junction) const {
    return static_cast<double>(junctions_[junction].surplus);
  }
  Count count(size_t arc) const { return std::min<Surplus>(arcs_[arc].count, kMaxCount); }

  // What flowed into a junction can be sent back, so each surplus does reach a shortage.
  void Run() {
    for (uint32_t start = 0; start < junctions_.size(); ++start) {
      while (junctions_[start].surplus > 0) Move(start, NearestShortage(start));
    }
  }

 private:
  struct Arc {
    uint32_t from;
    uint32_t to;
    double cost;  // Of changing its count by one.
    Surplus count;

    uint32_t OtherEnd(uint32_t end) const { return end == from ? to : from; }
  };
  struct Junction {
    Surplus surplus = 0;
    std::vector<uint32_t> arcs;
    // Of the search that last reached it.
    uint64_t search = 0;
    double distance = 0;
    uint32_t reached_by = 0;
  };

  uint32_t NearestShortage(uint32_t start) {
    ++search_;
    queue_.clear();
    Reach(start, 0, 0);
    while (true) {
      std::ranges::pop_heap(queue_, std::greater());
      const auto [distance, at] = queue_.back();
      queue_.pop_back();
      if (junctions_[at].surplus < 0) return at;
      if (distance > junctions_[at].distance) continue;
      for (const uint32_t id : junctions_[at].arcs) {
        const Arc& arc = arcs_[id];
        if (arc.from == at || arc.count > 0) Reach(arc.OtherEnd(at), distance + arc.cost, id);
      }
    }
  }

  void Reach(uint32_t id, double distance, uint32_t arc) {
    Junction& junction = junctions_[id];
    if (junction.search == search_ && junction.distance <= distance) return;
    junction.search = search_;
    junction.distance = distance;
    junction.reached_by = arc;
    queue_.emplace_back(distance, id);
    std::ranges::push_heap(queue_, std::greater());
  }

  void Move(uint32_t start, uint32_t end) {
    Surplus amount = std::min(junctions_[start].surplus, -junctions_[end].surplus);
    for (uint32_t at = end; at != start;) {
      const Arc& arc = arcs_[junctions_[at].reached_by];
      if (arc.from == at) amount = std::min(amount, arc.count);
      at = arc.OtherEnd(at);
    }
    for (uint32_t at = end; at != start;) {
      Arc& arc = arcs_[junctions_[at].reached_by];
      arc.count += arc.from == at ? -amount : amount;
      at = arc.OtherEnd(at);
    }
    junctions_[start].surplus -= amount;
    junctions_[end].surplus += amount;
  }

  std::vector<Junction> junctions_;
  std::vector<Arc> arcs_;
  std::vector<std::pair<double, uint32_t>> queue_;
  uint64_t search_ = 0;
};

size_t Top(size_t node) { return 2 * node; }
size_t Bottom(size_t node) { return 2 * node + 1; }

}  // namespace

FlowCounts<Count> BalanceFlow(const FlowNetwork& network, const FlowCounts<double>& start) {
  const size_t nodes = network.nodes.size();
  const size_t outside = Top(nodes);
  Balancer balancer(outside + 1);
  for (size_t i = 0; i < nodes; ++i) {
    balancer.AddArc(Top(i), Bottom(i), start.nodes[i], network.nodes[i].measured);
  }
  for (size_t i = 0; i < network.edges.size(); ++i) {
    const FlowNetwork::Edge& edge = network.edges[i];
    balancer.AddArc(Bottom(edge.from), Top(edge.to), start.edges[i], edge.measured);
  }
  for (size_t i = 0; i < nodes; ++i) {
    if (network.nodes[i].is_source) balancer.AddArc(outside, Top(i), -balancer.surplus(Top(i)), {});
    if (network.nodes[i].is_sink)
      balancer.AddArc(Bottom(i), outside, balancer.surplus(Bottom(i)), {});
  }
  balancer.Run();
  FlowCounts<Count> counts;
  for (size_t i = 0; i < nodes; ++i) counts.nodes.push_back(balancer.count(i));
  for (size_t i = 0; i < network.edges.size(); ++i)
    counts.edges.push_back(balancer.count(nodes + i));
  return counts;
}

}  // namespace fdo
