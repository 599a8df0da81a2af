#include "gcc/counters/landmarks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "gcc/counters/combined_tests.h"

namespace fdo {
namespace {

using Kind = GimpleStatement::Kind;

struct Costs {
  float ignore;        // A landmark of this kind.
  float miss;          // A statement that has a landmark somewhere in the function.
  float miss_unshown;  // One that has none.
};

// For a marker, a call, a branch and any other statement.
constexpr std::array<Costs, 4> kCosts = {{{1, 1, 0.1}, {3, 3, 1}, {1, 0.5, 0}, {0.4, 0.4, 0}}};
constexpr float kIgnoreMarkerAtLabel = 0.1;
constexpr size_t kLongestArmOfMove = 4;  // In statements, for GCC to make a conditional move.
constexpr size_t kLongestVanishedLoop = 32;
// A longer loop with no jump has more likely been peeled, and then runs once or twice.
constexpr size_t kMostLinesOfVanishedLoop = 3;

const Costs& CostsOf(Kind kind) { return kCosts[static_cast<size_t>(kind)]; }

struct Place {
  Kind kind;
  FrameId frame;  // kNoFrame for a marker, which the line table gives no scope.
  uint32_t line;
  uint32_t column;

  friend auto operator<=>(const Place&, const Place&) = default;
};

constexpr uint32_t kAnyColumn = ~uint32_t{0};

class LandmarkFinder {
 public:
  LandmarkFinder(const SampledFunction& function, const FlowGraph& machine, const Frames& frames,
                 const StatementGraph& graph)
      : function_(function),
        machine_(machine),
        frames_(frames),
        graph_(graph),
        is_shown_(graph.nodes.size()) {}

  Landmarks Run() {
    IndexStatements();
    result_.of_block.resize(machine_.blocks().size());
    auto marker = function_.source.statements.begin();
    auto row = function_.source.columns.begin();
    uint32_t column = 0;
    for (uint32_t i = 0; i < function_.instructions.size(); ++i) {
      const ElfAddress address = function_.instructions[i].address;
      // Markers at a label may end the block before it, up to the first whose code follows here.
      bool may_be_earlier = IsAtLabel(i);
      for (; marker != function_.source.statements.end() && marker->address <= address; ++marker) {
        may_be_earlier = may_be_earlier && !BlockHasLine(i, marker->line);
        Add(i, {Kind::kMarker, kNoFrame, marker->line, marker->column}, may_be_earlier);
      }
      bool begins_row = false;
      for (; row != function_.source.columns.end() && row->address <= address; ++row) {
        column = row->column;
        begins_row = true;
      }
      if (begins_row || function_.instructions[i].flow != Flow::kNext) AddInstruction(i, column);
    }
    SeparateCombinedTests(function_, machine_, graph_, result_, is_shown_);
    SetCosts();
    KeepTellingInstructions();
    FindVanishedLoops();
    return std::move(result_);
  }

 private:
  const GimpleBlock& BlockOf(const StatementGraph::Node& node) const {
    return (*frames_.frames[node.frame].blocks)[node.block];
  }
  NodeId StartOfBlock(NodeId id) const {
    return graph_.StartOf(graph_.nodes[id].frame, graph_.nodes[id].block);
  }

  // A block's other statements stand for its start and, as a jump may take the location of its
  // comparison, for its branch.
  void IndexStatements() {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const StatementGraph::Node& node = graph_.nodes[id];
      const auto add = [&](Kind kind, const GimpleStatement& statement) {
        const FrameId frame = kind == Kind::kMarker ? kNoFrame : node.frame;
        places_.push_back({{kind, frame, statement.line, statement.column}, id});
      };
      if (node.statement != nullptr) add(node.statement->kind, *node.statement);
      const bool is_branch = node.Is(Kind::kBranch);
      if (!is_branch && id != StartOfBlock(id)) continue;
      for (const GimpleStatement& statement : BlockOf(node).statements) {
        if (statement.kind == Kind::kOther)
          add(is_branch ? Kind::kBranch : Kind::kOther, statement);
      }
    }
    std::ranges::sort(places_);
  }

  std::span<const NodeId> NodesAt(Place place) {
    const auto [found, is_new] = lists_.try_emplace(place);
    if (!is_new) return found->second;
    Place first = place;
    if (place.column == kAnyColumn) first.column = 0;
    const auto key = &std::pair<Place, NodeId>::first;
    const auto end = std::ranges::upper_bound(places_, place, {}, key);
    auto it = std::ranges::lower_bound(places_, first, {}, key);
    if (it == end) return {};
    std::vector<NodeId>& nodes = result_.candidate_lists.emplace_back();
    for (; it != end; ++it) nodes.push_back(it->second);
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    for (const NodeId id : nodes) is_shown_[id] = true;
    return found->second = nodes;
  }

  // Returns whether the place has candidates.
  bool Add(uint32_t instruction, Place place, bool is_at_label = false) {
    const std::span<const NodeId> nodes = NodesAt(place);
    if (nodes.empty()) return false;
    const float cost = CostsOf(place.kind).ignore;
    result_.of_block[machine_.BlockOf(instruction)].push_back(
        {instruction, nodes, cost, is_at_label ? kIgnoreMarkerAtLabel : cost});
    return true;
  }

  bool IsAtLabel(uint32_t i) const {
    return i > 0 && machine_.BlockOf(i - 1) != machine_.BlockOf(i) &&
           !function_.instructions[i - 1].always_branches();
  }

  bool BlockHasLine(uint32_t first, uint32_t line) const {
    for (uint32_t i = first; i < machine_.blocks()[machine_.BlockOf(first)].end; ++i) {
      if (function_.source.SpanAt(function_.instructions[i].address).line == line) return true;
    }
    return false;
  }

  void AddInstruction(uint32_t i, uint32_t column) {
    const Instruction& instruction = function_.instructions[i];
    const SourceSpan& span = function_.source.SpanAt(instruction.address);
    const FrameId frame = frames_.of_scope[span.scope];
    if (frame == kNoFrame || span.line == 0) return;
    const auto add = [&](Kind kind, uint32_t at) { return Add(i, {kind, frame, span.line, at}); };
    const bool is_tail_call =
        (instruction.flow == Flow::kJump || instruction.flow == Flow::kIndirectJump) &&
        machine_.blocks()[machine_.BlockOf(i)].successors.empty();
    if (instruction.is_call() || is_tail_call) {
      if (add(Kind::kCall, column)) return;
      const std::span<const NodeId> others = NodesAt({Kind::kOther, frame, span.line, column});
      became_calls_.insert(others.begin(), others.end());
      if (!add(Kind::kOther, column)) add(Kind::kCall, kAnyColumn);
    } else if (instruction.flow == Flow::kConditionalJump ||
               instruction.flow == Flow::kIndirectJump) {
      if (add(Kind::kBranch, column) || add(Kind::kOther, column)) return;
      add(Kind::kBranch, kAnyColumn);
    } else if (instruction.flow == Flow::kNext) {
      add(Kind::kOther, column);
      tested_.insert({Kind::kBranch, frame, span.line, column});
    }
  }

  // The markers of a block tend to be lost together, so they share their cost.
  void SetCosts() {
    result_.cost_to_miss.resize(graph_.nodes.size());
    has_landmark_.resize(graph_.nodes.size());
    std::vector<float> markers(graph_.nodes.size());
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const GimpleStatement* statement = graph_.nodes[id].statement;
      if (statement == nullptr) continue;
      if (statement->kind == Kind::kMarker) ++markers[StartOfBlock(id)];
      if (statement->kind != Kind::kBranch && is_shown_[id]) has_landmark_[StartOfBlock(id)] = true;
    }
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const StatementGraph::Node& node = graph_.nodes[id];
      if (node.statement == nullptr) continue;
      const NodeId start = StartOfBlock(id);
      const Costs& costs = CostsOf(node.statement->kind);
      const float sharers = node.statement->kind == Kind::kMarker ? markers[start] : 1;
      if (is_shown_[id] || node.is_inlined_call) {
        result_.cost_to_miss[id] = costs.miss / std::sqrt(sharers);
      } else if (!is_shown_[start] && !FollowsConditionalMove(start)) {
        // A block that left nothing at all may be dead.
        result_.cost_to_miss[id] = costs.miss_unshown / sharers;
      }
    }
  }

  // Whether the branch to the block left instructions but no jump.
  bool FollowsConditionalMove(NodeId start) const {
    return std::ranges::any_of(graph_.nodes[start].in, [&](uint32_t edge) {
      const NodeId from = graph_.edges[edge].from;
      const GimpleStatement* last = graph_.nodes[from].statement;
      return graph_.nodes[from].Is(Kind::kBranch) && !is_shown_[from] &&
             tested_.contains({Kind::kBranch, graph_.nodes[from].frame, last->line, last->column});
    });
  }

  // An ordinary instruction is evidence only for a block that has nothing better, such as an arm of
  // `?:`, and only if the block is long or the jump to it survives. Otherwise both arms may run,
  // whichever is chosen.
  bool NeedsInstructions(NodeId start) const {
    const bool is_long = BlockOf(graph_.nodes[start]).statements.size() > kLongestArmOfMove;
    return !has_landmark_[start] && std::ranges::any_of(graph_.nodes[start].in, [&](uint32_t edge) {
      const NodeId from = graph_.edges[edge].from;
      return graph_.nodes[from].Is(Kind::kBranch) && (is_shown_[from] || is_long);
    });
  }

  void KeepTellingInstructions() {
    for (std::vector<Landmark>& landmarks : result_.of_block) {
      std::erase_if(landmarks, [&](const Landmark& landmark) {
        if (graph_.nodes[landmark.candidates[0]].statement != nullptr) return false;
        const auto needs = [&](NodeId id) { return NeedsInstructions(id); };
        if (!std::ranges::all_of(landmark.candidates, needs)) return true;
        for (const NodeId id : landmark.candidates)
          result_.cost_to_miss[id] = CostsOf(Kind::kOther).miss;
        return false;
      });
    }
  }

  // Before a call of memset, one jump with the location of the loop's test may be left.
  void FindVanishedLoops() {
    for (uint32_t first = 0; first < graph_.edges.size(); ++first) {
      const StatementGraph::Edge& edge = graph_.edges[first];
      if (!graph_.nodes[edge.from].Is(Kind::kBranch) ||
          (is_shown_[edge.from] && !became_calls_.contains(edge.to)) || !is_shown_[edge.to] ||
          edge.probability <= 0.5) {
        continue;
      }
      std::vector<uint32_t> round = {first};
      std::set<uint32_t> lines;
      NodeId at = edge.to;
      for (; graph_.nodes[at].out.size() == 1 && round.size() < kLongestVanishedLoop;
           at = graph_.edges[round.back()].to) {
        round.push_back(graph_.nodes[at].out[0]);
        for (const GimpleStatement& one : BlockOf(graph_.nodes[at]).statements)
          lines.insert(one.line);
      }
      lines.erase(0);
      if (at == edge.from && lines.size() <= kMostLinesOfVanishedLoop)
        result_.vanished_loops.push_back(std::move(round));
    }
  }

  const SampledFunction& function_;
  const FlowGraph& machine_;
  const Frames& frames_;
  const StatementGraph& graph_;
  std::vector<std::pair<Place, NodeId>> places_;
  std::map<Place, std::span<const NodeId>> lists_;
  std::set<Place> tested_;          // Of the ordinary instructions.
  std::set<NodeId> became_calls_;   // Starts of blocks with a statement that is now a call.
  std::vector<bool> is_shown_;      // Some landmark has the node as a candidate.
  std::vector<bool> has_landmark_;  // For the start of a block: a marker or call in it is shown.
  Landmarks result_;
};

}  // namespace

Landmarks FindLandmarks(const SampledFunction& function, const FlowGraph& machine,
                        const Frames& frames, const StatementGraph& graph) {
  return LandmarkFinder(function, machine, frames, graph).Run();
}

}  // namespace fdo
