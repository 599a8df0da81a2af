#include "gcc/counters/value_matcher.h"

#include <algorithm>
#include <set>

namespace fdo {
namespace {

// A probability of 0 would stand for GCC's "never".
constexpr double kLeastShareOfWay = 0.001;

double RunsOf(NodeId node, const StatementGraph& graph, const MatchedFlow& flow) {
  double runs = 0;
  for (const uint32_t edge : graph.nodes[node].in) runs += flow.edges[edge];
  return runs;
}

double CountOfRelation(const ValueEstimate& seen, Relation relation) {
  const auto found = seen.find(static_cast<uint8_t>(relation));
  return found == seen.end() ? 0 : found->second;
}

double CountOfBothWays(const ValueEstimate& seen, Relation relation) {
  return CountOfRelation(seen, relation) + CountOfRelation(seen, OppositeOf(relation));
}

// An arm of a conditional move has lost its markers, and is not dead for that.
void ExcuseMarkers(NodeId start, const StatementGraph& graph, Landmarks& landmarks) {
  for (NodeId id = start; graph.nodes[id].out.size() == 1;) {
    id = graph.edges[graph.nodes[id].out[0]].to;
    if (!graph.nodes[id].Is(GimpleStatement::Kind::kMarker)) return;
    if (!landmarks.is_shown[id]) landmarks.cost_to_miss[id] = 0;
  }
}

// The statements of one frame that divide by one variable.
struct Divisions {
  std::vector<std::pair<uint32_t, const GimpleStatement*>> statements;  // With their blocks.
  std::set<std::pair<uint32_t, uint32_t>> locations;
  ValueEstimate seen;
};

std::map<uint32_t, Divisions> DivisionsOf(const Frame& frame) {
  std::map<uint32_t, Divisions> by_divisor;
  for (uint32_t block = 0; block < frame.blocks->size(); ++block) {
    for (const GimpleStatement& statement : (*frame.blocks)[block].statements) {
      if (!statement.site.has_counters() || statement.site.kind == ValueSite::Kind::kSize) continue;
      Divisions& divisions = by_divisor[statement.site.divisor];
      divisions.statements.emplace_back(block, &statement);
      divisions.locations.emplace(statement.line, statement.column);
    }
  }
  return by_divisor;
}

}  // namespace

ValueMatcher::ValueMatcher(const SampledFunction& function, const Frames& frames,
                           std::span<const ValueCount> values)
    : function_(function), frames_(frames) {
  for (const AddressRange range : function.function.ranges) {
    for (auto seen = std::ranges::lower_bound(values, range.begin, {}, &ValueCount::address);
         seen != values.end() && seen->address < range.end; ++seen) {
      const SourceSpan& span = function.source.SpanAt(seen->address);
      const SourcePlace place{frames.of_scope[span.scope], span.line,
                              function.source.ColumnAt(seen->address)};
      ValueEstimate& estimate = seen->kind == ValueKind::kSize      ? sizes_[seen->address]
                                : seen->kind == ValueKind::kDivisor ? divisors_[place]
                                                                    : relations_[place];
      estimate[seen->value] += static_cast<double>(seen->count);
    }
  }
}

// A conditional move's comparison may have the location of what uses its result.
auto ValueMatcher::FindComparison(const StatementGraph::Node& test, bool has_jump) const
    -> std::optional<SourcePlace> {
  const std::vector<GimpleBlock>& blocks = *frames_[test.frame].blocks;
  std::vector<const GimpleStatement*> statements = {test.statement};
  const auto add_block = [&](uint32_t block) {
    for (const GimpleStatement& statement : blocks[block].statements) {
      if (statement.site.kind != ValueSite::Kind::kTest) statements.push_back(&statement);
    }
  };
  for (const GimpleEdge& way : blocks[test.block].successors) {
    if (has_jump) break;
    add_block(way.to);
    if (blocks[way.to].successors.size() == 1) add_block(blocks[way.to].successors[0].to);
  }
  const auto is_like_test = [&](const auto& seen) {
    return CountOfBothWays(seen.second, test.statement->site.if_true) > 0;
  };
  for (const GimpleStatement* statement : statements) {
    const auto seen = relations_.find({test.frame, statement->line, statement->column});
    if (seen != relations_.end() && is_like_test(*seen)) return seen->first;
  }
  // In `if (a < b) x = y;` the assignment is gone before the dump, but its location may be back.
  const auto end = relations_.lower_bound({test.frame, test.statement->line + 1, 0});
  const auto seen = std::find_if(
      relations_.lower_bound({test.frame, test.statement->line, test.statement->column}), end,
      is_like_test);
  return has_jump || seen == end ? std::nullopt : std::optional(seen->first);
}

void ValueMatcher::SetProbabilities(StatementGraph& graph, Landmarks& landmarks) const {
  if (relations_.empty()) return;
  // The tests of a macro share a location. Those of one sort cannot be told apart.
  std::map<std::pair<SourcePlace, Relation>, std::vector<NodeId>> tests;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const GimpleStatement* test = graph.nodes[id].statement;
    if (test == nullptr || test->site.kind != ValueSite::Kind::kTest) continue;
    if (const auto place = FindComparison(graph.nodes[id], landmarks.is_shown[id]))
      tests[{*place, std::min(test->site.if_true, OppositeOf(test->site.if_true))}].push_back(id);
  }
  for (const auto& [key, nodes] : tests) {
    if (nodes.size() > 1) continue;
    const StatementGraph::Node& node = graph.nodes[nodes[0]];
    const ValueEstimate& seen = relations_.at(key.first);
    const double share = std::clamp(
        CountOfRelation(seen, node.statement->site.if_true) / CountOfBothWays(seen, key.second),
        kLeastShareOfWay, 1 - kLeastShareOfWay);
    for (const uint32_t id : node.out) {
      StatementGraph::Edge& edge = graph.edges[id];
      const bool if_true = edge.successor->way == GimpleEdge::Way::kTrue;
      edge.probability = static_cast<float>(if_true ? share : 1 - share);
      ExcuseMarkers(edge.to, graph, landmarks);
    }
  }
}

void ValueMatcher::AddSizes(const StatementGraph& graph, const MatchedFlow& flow,
                            Contributions& sums) const {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const StatementGraph::Node& node = graph.nodes[id];
    if (node.statement == nullptr || node.statement->site.kind != ValueSite::Kind::kSize) continue;
    const auto add = [&](const ValueEstimate& seen, double runs) {
      AddValues(frames_[node.frame], node.block, *node.statement, seen, runs, sums);
    };
    double without_call = RunsOf(id, graph, flow);
    for (auto call = flow.calls.lower_bound({id, 0});
         call != flow.calls.end() && call->first.first == id; ++call) {
      const auto seen = sizes_.find(function_.instructions[call->first.second].address);
      add(seen == sizes_.end() ? ValueEstimate{{kOtherValue, 1}} : seen->second, call->second);
      without_call -= call->second;
    }
    // With no shortcut, the size became a constant in this copy.
    add({{node.statement->site.usual.value_or(kOtherValue), 1}}, without_call);
  }
}

// One instruction gives both quotient and remainder, so all that have a divisor share its values.
// GCC gives that instruction no location of its own.
void ValueMatcher::AddDivisors(const StatementGraph& graph, const MatchedFlow& flow,
                               Contributions& sums) const {
  for (FrameId frame = 0; frame < frames_.frames.size(); ++frame) {
    std::map<uint32_t, Divisions> all = DivisionsOf(frames_[frame]);
    ValueEstimate elsewhere;
    for (auto here = divisors_.lower_bound({frame, 0, 0});
         here != divisors_.end() && std::get<0>(here->first) == frame; ++here) {
      const auto add_to = [&](ValueEstimate& sum) {
        for (const auto& [value, count] : here->second) sum[value] += count;
      };
      bool has_statement = false;
      for (auto& [divisor, divisions] : all) {
        if (!divisions.locations.contains({std::get<1>(here->first), std::get<2>(here->first)}))
          continue;
        has_statement = true;
        add_to(divisions.seen);
      }
      if (!has_statement) add_to(elsewhere);
    }
    const auto may_be_elsewhere = [](const auto& entry) {
      return entry.second.statements.size() > 1 && entry.second.seen.empty();
    };
    if (std::ranges::count_if(all, may_be_elsewhere) == 1)
      std::ranges::find_if(all, may_be_elsewhere)->second.seen = std::move(elsewhere);
    for (const auto& [divisor, divisions] : all) {
      const ValueEstimate& seen = divisions.seen;
      const double divided = SumOfValues(seen);
      for (const auto& [block, statement] : divisions.statements) {
        const double runs = RunsOf(graph.StartOf(frame, block), graph, flow);
        const std::optional<uint32_t> usual = statement->site.usual;
        const double by_shortcut = usual ? std::max(runs - divided, 0.0) : 0;
        AddValues(frames_[frame], block, *statement, seen, runs - by_shortcut, sums);
        if (usual) AddValues(frames_[frame], block, *statement, {{*usual, 1}}, by_shortcut, sums);
      }
    }
  }
}

}  // namespace fdo
