#include "gcc/counters/value_matcher.h"

#include <algorithm>
#include <optional>
#include <set>

#include "model/values.h"

namespace fdo {
namespace {

double RunsOf(NodeId node, const StatementGraph& graph, const MatchedFlow& flow) {
  double runs = 0;
  for (const uint32_t edge : graph.nodes[node].in) runs += flow.edges[edge];
  return runs;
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
      ValueEstimate& estimate =
          seen->kind == ValueKind::kSize ? sizes_[seen->address] : divisors_[place];
      estimate[seen->value] += static_cast<double>(seen->count);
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
