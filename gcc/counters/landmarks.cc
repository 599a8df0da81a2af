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
      : function_(function), machine_(machine), frames_(frames), graph_(graph) {
    result_.is_shown.resize(graph.nodes.size());
  }

  Landmarks Run() {
    IndexStatements();
    FindShortLoops();
    FindSurplusCalls();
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
    SeparateCombinedTests(function_, machine_, graph_, result_);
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

  // Loops that GCC could turn into one call of memset or memcpy.
  void FindShortLoops() {
    for (uint32_t first = 0; first < graph_.edges.size(); ++first) {
      const StatementGraph::Edge& edge = graph_.edges[first];
      if (!graph_.nodes[edge.from].Is(Kind::kBranch) || edge.probability <= 0.5) continue;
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
        short_loops_.emplace(edge.to, std::move(round));
    }
  }

  // In a macro, such a loop has the location of the calls beside it. Where the machine code has
  // more calls than the source, each may be the loop.
  void FindSurplusCalls() {
    if (short_loops_.empty()) return;
    std::map<Place, size_t> calls;
    for (uint32_t i = 0; i < function_.instructions.size(); ++i) {
      if (IsCallOrTailCall(i)) ++calls[PlaceOf(i, Kind::kCall)];
    }
    for (const auto& [place, count] : calls) {
      std::vector<NodeId> nodes = ListNodesAt(place);
      const size_t in_source = nodes.size();
      if (in_source == 0 || count <= in_source) continue;
      for (const NodeId body : ListNodesAt({Kind::kOther, place.frame, place.line, place.column})) {
        const auto loop = short_loops_.find(body);
        if (loop == short_loops_.end() || std::ranges::any_of(loop->second, [&](uint32_t edge) {
              return graph_.nodes[graph_.edges[edge].to].Is(Kind::kCall);
            })) {
          continue;
        }
        nodes.push_back(body);
        became_calls_.insert(body);
        for (const uint32_t edge : loop->second) in_calls_.push_back(graph_.edges[edge].to);
      }
      if (nodes.size() > in_source) KeepList(place, std::move(nodes));
    }
  }

  Place PlaceOf(uint32_t instruction, Kind kind) const {
    const ElfAddress address = function_.instructions[instruction].address;
    const SourceSpan& span = function_.source.SpanAt(address);
    return {kind, frames_.of_scope[span.scope], span.line, function_.source.ColumnAt(address)};
  }

  bool IsCallOrTailCall(uint32_t i) const {
    const Flow flow = function_.instructions[i].flow;
    return function_.instructions[i].is_call() ||
           ((flow == Flow::kJump || flow == Flow::kIndirectJump) &&
            machine_.blocks()[machine_.BlockOf(i)].successors.empty());
  }

  std::vector<NodeId> ListNodesAt(Place place) const {
    Place first = place;
    if (place.column == kAnyColumn) first.column = 0;
    const auto key = &std::pair<Place, NodeId>::first;
    const auto end = std::ranges::upper_bound(places_, place, {}, key);
    std::vector<NodeId> nodes;
    for (auto it = std::ranges::lower_bound(places_, first, {}, key); it != end; ++it)
      nodes.push_back(it->second);
    return nodes;
  }

  std::span<const NodeId> KeepList(Place place, std::vector<NodeId> nodes) {
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    for (const NodeId id : nodes) result_.is_shown[id] = true;
    return lists_[place] = result_.candidate_lists.emplace_back(std::move(nodes));
  }

  std::span<const NodeId> NodesAt(Place place) {
    const auto known = lists_.find(place);
    return known != lists_.end() ? known->second : KeepList(place, ListNodesAt(place));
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
    if (IsCallOrTailCall(i)) {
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
      if (statement->kind != Kind::kBranch && result_.is_shown[id])
        has_landmark_[StartOfBlock(id)] = true;
    }
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const StatementGraph::Node& node = graph_.nodes[id];
      if (node.statement == nullptr) continue;
      const NodeId start = StartOfBlock(id);
      const Costs& costs = CostsOf(node.statement->kind);
      const float sharers = node.statement->kind == Kind::kMarker ? markers[start] : 1;
      if (result_.is_shown[id] || node.is_inlined_call) {
        result_.cost_to_miss[id] = costs.miss / std::sqrt(sharers);
      } else if (!result_.is_shown[start] && !FollowsConditionalMove(start)) {
        // A block that left nothing at all may be dead.
        result_.cost_to_miss[id] = costs.miss_unshown / sharers;
      }
      if (node.statement->site.usual) result_.cost_to_miss[id] = 0;
    }
    for (const NodeId id : in_calls_) result_.cost_to_miss[id] = 0;
  }

  // Whether the branch to the block left instructions but no jump.
  bool FollowsConditionalMove(NodeId start) const {
    return std::ranges::any_of(graph_.nodes[start].in, [&](uint32_t edge) {
      const NodeId from = graph_.edges[edge].from;
      const GimpleStatement* last = graph_.nodes[from].statement;
      return graph_.nodes[from].Is(Kind::kBranch) && !result_.is_shown[from] &&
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
      return graph_.nodes[from].Is(Kind::kBranch) && (result_.is_shown[from] || is_long);
    });
  }

  void KeepTellingInstructions() {
    for (std::vector<Landmark>& landmarks : result_.of_block) {
      std::erase_if(landmarks, [&](const Landmark& landmark) {
        if (graph_.nodes[landmark.candidates.back()].statement != nullptr) return false;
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
    for (auto& [body, round] : short_loops_) {
      const NodeId test = graph_.edges[round[0]].from;
      if (result_.is_shown[body] && (!result_.is_shown[test] || became_calls_.contains(body)))
        result_.vanished_loops.push_back(std::move(round));
    }
  }

  const SampledFunction& function_;
  const FlowGraph& machine_;
  const Frames& frames_;
  const StatementGraph& graph_;
  std::vector<std::pair<Place, NodeId>> places_;
  std::map<Place, std::span<const NodeId>> lists_;
  std::set<Place> tested_;         // Of the ordinary instructions.
  std::set<NodeId> became_calls_;  // Starts of blocks with a statement that is now a call.
  std::multimap<NodeId, std::vector<uint32_t>> short_loops_;  // By the start of the body.
  std::vector<NodeId> in_calls_;    // The nodes of the loops that FindSurplusCalls has found.
  std::vector<bool> has_landmark_;  // For the start of a block: a marker or call in it is shown.
  Landmarks result_;
};

}  // namespace

Landmarks FindLandmarks(const SampledFunction& function, const FlowGraph& machine,
                        const Frames& frames, const StatementGraph& graph) {
  return LandmarkFinder(function, machine, frames, graph).Run();
}

}  // namespace fdo
