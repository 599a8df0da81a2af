#include "gcc/counters/line_matcher.h"

#include <algorithm>
#include <set>

#include "code/flow_solver.h"

namespace fdo {
namespace {

// Of a count that several blocks share, as all the blocks of a line do up to GCC 12.
constexpr double kWeightOfSharedCount = 0.05;
constexpr double kLeastGuess = 0.01;

// The profile spells names as one release wants them, so the location decides, and then the count.
const FunctionProfile* InstanceOf(const FunctionProfile& caller, uint32_t offset,
                                  const Scope& scope) {
  const auto rank = [&](const auto& entry) {
    const auto& [call, instance] = entry;
    const Declaration& callee = *scope.declaration;
    return std::tuple(call.callee == callee.name || call.callee == callee.origin_name,
                      call.location.discriminator == scope.call_discriminator, instance.total);
  };
  const auto* first = caller.inlinees.lower_bound({{offset, 0}, {}});
  const auto* last = caller.inlinees.lower_bound({{offset + 1, 0}, {}});
  return first == last ? nullptr : &std::ranges::max_element(first, last, {}, rank)->second;
}

// GCC 16 keeps more than the key in a discriminator, and GCC 12 has none.
const LocationCounts* CountsAt(const FunctionProfile& instance, uint32_t offset, uint32_t bits) {
  for (const uint32_t discriminator : {bits, bits & 0xff, 0U}) {
    const auto* found = instance.body.find({offset, discriminator});
    if (found != instance.body.end()) return &found->second;
  }
  return nullptr;
}

class LineMatcher {
 public:
  LineMatcher(const SourceMap& source, const NotesIndex& index, const Frames& frames, double share)
      : source_(source), index_(index), frames_(frames), share_(share) {}

  Contributions Run(const FunctionProfile& profile) {
    std::vector<const FunctionProfile*> instances = {&profile};
    for (const Scope& scope : std::span(source_.scopes).subspan(1)) {
      const FunctionProfile* caller = instances[scope.parent];
      const uint32_t offset = source_.LineOffset(scope.parent, scope.call_line);
      instances.push_back(caller == nullptr ? nullptr : InstanceOf(*caller, offset, scope));
    }
    std::vector<CountsByPlace> counts(frames_.frames.size());
    for (const ColumnRow& row : source_.columns) {
      const SourceSpan& span = source_.SpanAt(row.address);
      const FrameId frame = frames_.of_scope[span.scope];
      if (frame == kNoFrame || instances[span.scope] == nullptr || span.line != row.line) continue;
      const uint32_t offset = source_.LineOffset(span.scope, span.line);
      if (const LocationCounts* found =
              CountsAt(*instances[span.scope], offset, span.discriminator)) {
        counts[frame][{span.line, row.column}].insert(found);
      }
    }
    // The line of an inlined call may have no code, and then only the callee says how often it ran.
    std::map<const FunctionProfile*, LocationCounts> entries;
    for (ScopeId id = 1; id < source_.scopes.size(); ++id) {
      const Scope& scope = source_.scopes[id];
      const FrameId frame = frames_.of_scope[scope.parent];
      if (frame == kNoFrame || instances[id] == nullptr || instances[id]->head == 0) continue;
      auto& known = counts[frame][{scope.call_line, scope.call_column}];
      if (known.empty()) known.insert(&(entries[instances[id]] = {instances[id]->head}));
    }
    for (FrameId frame = 0; frame < counts.size(); ++frame) {
      if (!counts[frame].empty()) Solve(frames_[frame], counts[frame]);
    }
    return std::move(sums_);
  }

 private:
  // By line and column. Early inlining can give one place several counts.
  using CountsByPlace = std::map<std::pair<uint32_t, uint32_t>, std::set<const LocationCounts*>>;

  // For each block, the counts that can only be those of its statements.
  std::vector<std::set<const LocationCounts*>> CountsOfBlocks(const Frame& frame,
                                                              const CountsByPlace& counts) {
    const std::vector<GimpleBlock>& blocks = *frame.blocks;
    std::vector<std::set<const LocationCounts*>> result(blocks.size());
    for (size_t i = 0; i < blocks.size(); ++i) {
      for (const GimpleStatement& statement : blocks[i].statements) {
        const auto found = counts.find({statement.line, statement.column});
        if (found == counts.end() || found->second.size() != 1) continue;
        result[i].insert(*found->second.begin());
        if (statement.is_indirect_call())
          AddListedTargets(frame, i, statement, **found->second.begin());
      }
    }
    return result;
  }

  void AddListedTargets(const Frame& frame, uint32_t block, const GimpleStatement& call,
                        const LocationCounts& counts) {
    for (const auto& [name, count] : counts.call_targets) {
      const auto found = index_.Choose(index_.Find(name, {}), frame.function);
      if (!found || count == 0) continue;
      AddTarget(frame, block, call, index_[found->id].id, static_cast<double>(count) * share_,
                sums_);
    }
  }

  // A block is measured by the median of its own counts or, failing those, of its shared ones.
  std::vector<Measurement> MeasureBlocks(const Frame& frame, const CountsByPlace& counts) {
    const auto of_blocks = CountsOfBlocks(frame, counts);
    std::map<const LocationCounts*, int> sharers;
    for (const auto& some : of_blocks) {
      for (const LocationCounts* one : some) ++sharers[one];
    }
    std::vector<Measurement> measured;
    for (const auto& some : of_blocks) {
      const bool has_own = std::ranges::any_of(some, [&](auto* one) { return sharers[one] == 1; });
      std::vector<Count> values;
      for (const LocationCounts* one : some) {
        if (!has_own || sharers[one] == 1) values.push_back(one->count);
      }
      std::ranges::sort(values);
      measured.push_back(values.empty()
                             ? Measurement{}
                             : Measurement{static_cast<double>(values[values.size() / 2]) * share_,
                                           has_own ? 1 : kWeightOfSharedCount});
    }
    return measured;
  }

  void Solve(const Frame& frame, const CountsByPlace& counts) {
    const std::vector<GimpleBlock>& blocks = *frame.blocks;
    FlowNetwork network;
    std::vector<const GimpleEdge*> edges;
    for (const Measurement& measured : MeasureBlocks(frame, counts)) {
      const uint32_t id = network.nodes.size();
      network.nodes.push_back({measured, id == kEntryBlock, blocks[id].successors.empty()});
      for (const GimpleEdge& edge : blocks[id].successors) {
        if (!blocks[id].IsOrdinaryExit(edge)) continue;
        const double guess = measured.count * std::max<double>(edge.probability, kLeastGuess);
        network.edges.push_back({id, edge.to, {guess, 0}});
        edges.push_back(&edge);
      }
    }
    const FlowCounts<Count> flow = SolveFlow(network);
    for (size_t i = 0; i < edges.size(); ++i) {
      if (flow.edges[i] == 0) continue;
      AddEdge(frame, network.edges[i].from, *edges[i], static_cast<double>(flow.edges[i]), sums_);
    }
  }

  const SourceMap& source_;
  const NotesIndex& index_;
  const Frames& frames_;
  double share_;
  Contributions sums_;
};

}  // namespace

Contributions MatchLines(const SourceMap& source, const FunctionProfile& profile, double share,
                         const NotesIndex& index, const Frames& frames) {
  return LineMatcher(source, index, frames, share).Run(profile);
}

}  // namespace fdo
