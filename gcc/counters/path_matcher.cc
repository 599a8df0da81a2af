#include "gcc/counters/path_matcher.h"

#include <algorithm>
#include <unordered_map>

#include "code/flow_paths.h"
#include "gcc/counters/routes.h"

namespace fdo {
namespace {

// Of going on at a node that no route leads to.
constexpr float kCostOfLeap = 7;
// A leap is then bridged by a far less likely route, if there is one. The flow solver closes the
// other gaps, which it may do by dropping the whole path.
constexpr float kCostOfLongestBridge = 30;
// Of taking two landmarks for one statement, where a neighbour may have the same location.
constexpr float kCostOfStay = 0.1;
// The search keeps this many walks that explain the latest landmark, as many that do not, and none
// that is this far behind the best. Without places of their own, those that leap would never
// survive.
constexpr size_t kMostWalks = 8;
constexpr float kMostLag = 8;

struct Sighting {
  const Landmark* landmark;
  float cost_to_ignore;
};

// One step of a walk. The walks of a search share their beginnings.
struct Step {
  NodeId node;
  uint32_t previous;
  uint32_t sighting;
  bool is_leap;
};

struct Walk {
  float cost;
  Step last;
  uint32_t stored;  // The index of `last` among the steps, once it has survived a round.
};

// Where the busiest path so far has put a landmark.
struct Placing {
  NodeId node = kNoNode;
  double count = 0;
};

constexpr uint32_t kNone = ~uint32_t{0};

class PathMatcher {
 public:
  PathMatcher(const SampledFunction& function, const FlowGraph& machine,
              const StatementGraph& graph, const Landmarks& landmarks)
      : function_(function),
        machine_(machine),
        graph_(graph),
        landmarks_(landmarks),
        routes_(graph, landmarks.cost_to_miss, kCostOfLeap),
        bridges_(graph, landmarks.cost_to_miss, kCostOfLongestBridge) {}

  void Add(const FlowPath& path) {
    ListSightings(path);
    const std::vector<Step> steps = path.is_loop ? MatchLoop() : MatchRun(path.blocks);
    const auto count = static_cast<double>(path.count);
    bool has_moved = false;
    for (size_t i = 1; i < steps.size(); ++i) {
      const Step& step = steps[i];
      if (step.sighting != kNone && !step.is_leap) {
        Placing& placing = placings_[sightings_[step.sighting].landmark];
        if (count > placing.count) placing = {step.node, count};
      }
      const bool closes_loop = path.is_loop && !has_moved && i + 1 == steps.size();
      if (step.node == steps[i - 1].node && !closes_loop) continue;
      has_moved = true;
      if (steps[i - 1].node != kNoNode) moves_[{steps[i - 1].node, step.node}] += count;
      const GimpleStatement* statement = graph_.nodes[step.node].statement;
      if (statement != nullptr &&
          (statement->is_indirect_call() || statement->site.has_counters())) {
        flow_.calls[{step.node, sightings_[step.sighting].landmark->instruction}] += count;
      }
    }
  }

  MatchedFlow Finish() {
    flow_.edges.resize(graph_.edges.size());
    for (const auto& [move, count] : moves_) Spread(move.first, move.second, count);
    // In the source, each such call also returns.
    for (const auto& [edge, call] : graph_.tail_calls) {
      if (flow_.edges[edge] == 0) continue;
      Spread(call, graph_.StartOf(graph_.nodes[call].frame, kExitBlock), flow_.edges[edge]);
    }
    return std::move(flow_);
  }

 private:
  void Spread(NodeId from, NodeId to, double count) {
    for (Routes* routes : {&routes_, &bridges_}) {
      if (FindDestination(routes->From(from), to) != nullptr) {
        return routes->Spread(from, to, count, flow_.edges);
      }
    }
  }

  void ListSightings(const FlowPath& path) {
    sightings_.clear();
    BlockId previous = path.is_loop ? path.blocks.back() : path.blocks[0] - 1;
    for (const BlockId block : path.blocks) {
      for (const Landmark& landmark : landmarks_.of_block[block]) {
        sightings_.push_back({&landmark, previous + 1 == block
                                             ? landmark.cost_to_ignore
                                             : landmark.cost_to_ignore_after_jump});
      }
      previous = block;
    }
  }

  std::vector<Step> MatchRun(std::span<const BlockId> blocks) {
    const BasicBlock& last = machine_.blocks()[blocks.back()];
    const Flow flow = function_.instructions[last.end - 1].flow;
    const bool returns = last.successors.empty() && (flow == Flow::kReturn || flow == Flow::kJump ||
                                                     flow == Flow::kIndirectJump);
    // A part that was split off begins in the middle of its function's graph.
    const bool enters = blocks[0] == machine_.entry() &&
                        function_.function.name.find(".part.") == std::string_view::npos;
    Search(enters ? graph_.StartOf(0, kEntryBlock) : kNoNode, sightings_.size());
    if (returns) Arrive(graph_.StartOf(0, kExitBlock), kNone);
    return BestWalk();
  }

  // A first round finds a node that is surely on the loop. The second starts and ends there. Copies
  // of an inlined loop look alike, so the first starts where the paths into the loop have been.
  std::vector<Step> MatchLoop() {
    if (sightings_.empty()) return {};
    const auto doubt = [&](const Sighting& one) {
      return std::pair(!placings_.contains(one.landmark), one.landmark->candidates.size());
    };
    std::ranges::rotate(sightings_, std::ranges::min_element(sightings_, {}, doubt));
    const auto placed = placings_.find(sightings_[0].landmark);
    Search(placed == placings_.end() ? kNoNode : placed->second.node, sightings_.size());
    const std::vector<Step> first = BestWalk();
    if (first.size() < 2) return {};
    const Step& anchor = first[(first.size() + 1) / 2];
    std::ranges::rotate(sightings_, sightings_.begin() + anchor.sighting + 1);
    Search(anchor.node, sightings_.size() - 1);
    Arrive(anchor.node, sightings_.size() - 1);
    return BestWalk();
  }

  // Leaves the best walks from `start` that explain the first `count` sightings.
  void Search(NodeId start, size_t count) {
    steps_ = {{start, kNone, kNone, true}};
    walks_ = {{0, steps_[0], 0}};
    for (uint32_t i = 0; i < count; ++i) {
      next_.clear();
      for (const Walk& walk : walks_) {
        next_.push_back({walk.cost + sightings_[i].cost_to_ignore, walk.last, walk.stored});
      }
      Extend(sightings_[i].landmark->candidates, i);
      KeepBest();
    }
  }

  void Arrive(NodeId end, uint32_t sighting) {
    next_.clear();
    Extend({&end, 1}, sighting);
    KeepBest();
  }

  void Extend(std::span<const NodeId> candidates, uint32_t sighting) {
    for (const Walk& walk : walks_) {
      const auto step_to = [&](NodeId node, float cost, bool is_leap) {
        next_.push_back({walk.cost + cost, {node, walk.stored, sighting, is_leap}, kNone});
      };
      const NodeId from = walk.last.node;
      if (from == kNoNode || &walk == walks_.data()) {
        for (const NodeId node : candidates.first(std::min(candidates.size(), kMostWalks))) {
          step_to(node, from == kNoNode ? 0 : kCostOfLeap, true);
        }
      }
      if (from == kNoNode) continue;
      // One statement may leave several landmarks.
      if (std::ranges::binary_search(candidates, from)) step_to(from, kCostOfStay, false);
      const std::span<const Destination> near = routes_.From(from);
      if (near.size() < candidates.size()) {
        for (const auto [node, cost] : near) {
          if (std::ranges::binary_search(candidates, node)) step_to(node, cost, false);
        }
        continue;
      }
      for (const NodeId node : candidates) {
        if (const Destination* found = FindDestination(near, node))
          step_to(node, found->cost, false);
      }
    }
  }

  void KeepBest() {
    std::ranges::sort(next_, {}, [](const Walk& walk) {
      return std::tuple(walk.cost, walk.last.node, walk.last.previous, walk.last.is_leap);
    });
    walks_.clear();
    size_t explaining = 0;
    size_t ignoring = 0;
    for (Walk& walk : next_) {
      if (walk.cost > next_[0].cost + kMostLag) break;
      size_t& of_its_kind = walk.stored == kNone ? explaining : ignoring;
      if (of_its_kind == kMostWalks) continue;
      const auto same_node = [&](const Walk& kept) { return kept.last.node == walk.last.node; };
      if (std::ranges::any_of(walks_, same_node)) continue;
      ++of_its_kind;
      if (walk.stored == kNone) {
        walk.stored = steps_.size();
        steps_.push_back(walk.last);
      }
      walks_.push_back(walk);
    }
  }

  std::vector<Step> BestWalk() const {
    std::vector<Step> steps;
    for (uint32_t i = walks_[0].stored; i != kNone; i = steps_[i].previous)
      steps.push_back(steps_[i]);
    std::ranges::reverse(steps);
    return steps;
  }

  const SampledFunction& function_;
  const FlowGraph& machine_;
  const StatementGraph& graph_;
  const Landmarks& landmarks_;
  Routes routes_;
  Routes bridges_;
  std::vector<Sighting> sightings_;
  std::vector<Step> steps_;
  std::vector<Walk> walks_;  // The best first.
  std::vector<Walk> next_;
  std::map<std::pair<NodeId, NodeId>, double> moves_;
  std::unordered_map<const Landmark*, Placing> placings_;
  MatchedFlow flow_;
};

}  // namespace

MatchedFlow MatchPaths(const SampledFunction& function, const CountedFunction& machine,
                       const StatementGraph& graph, const Landmarks& landmarks) {
  PathMatcher matcher(function, machine.graph, graph, landmarks);
  // Loops come last, and the longer ones first, so that each follows the paths that lead into it.
  std::multimap<size_t, std::pair<std::vector<BlockId>, Count>, std::greater<>> loops;
  ForEachFlowPath(machine, [&](const FlowPath& path) {
    if (!path.is_loop) return matcher.Add(path);
    loops.insert({path.blocks.size(), {{path.blocks.begin(), path.blocks.end()}, path.count}});
  });
  for (const auto& [size, loop] : loops) matcher.Add({loop.first, true, loop.second});
  return matcher.Finish();
}

}  // namespace fdo
