#include "rebase/graph_counts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "code/flow_shares.h"
#include "rebase/block_pairs.h"

namespace fdo {
namespace {

using EdgeKind = ShapeEdge::Kind;

// Of the compiler's guess, for an edge that nothing was measured on.
constexpr double kLeastShareOfGuess = 0.25;
// A guess this low comes from the source, as that of a failed assertion or an unlikely() does.
constexpr double kUnlikely = 0.11;
// Each lets a new loop make one more round.
constexpr int kSweepsThroughNewCode = 16;
// Statements of this size are as good evidence as a test.
constexpr double kTellingSize = 6;
// A value is known only by its statement's place, which holds in a block that is much the same.
constexpr double kLikenessForValues = 0.75;
constexpr double kLargestGraphCount = 1e18;

FlowNetwork NetworkOf(const Shape& shape) {
  FlowNetwork network;
  network.nodes.resize(shape.blocks.size());
  network.nodes[0].is_source = true;
  for (uint32_t i = 0; i < shape.blocks.size(); ++i) {
    network.nodes[i].is_sink = shape.EdgesFrom(i).empty();
  }
  for (const ShapeEdge& edge : shape.edges) network.edges.push_back({edge.from, edge.to, {}});
  return network;
}

// Scales the values of each block's edges so that they add up to 1.
std::vector<double> ToShares(const Shape& shape, std::vector<double> values) {
  std::vector<double> sums(shape.blocks.size());
  for (size_t i = 0; i < values.size(); ++i) sums[shape.edges[i].from] += values[i];
  for (size_t i = 0; i < values.size(); ++i) values[i] /= sums[shape.edges[i].from];
  return values;
}

std::vector<double> GuessedShares(const CurrentFunction& function) {
  std::vector<double> guesses(function.guesses.begin(), function.guesses.end());
  // An edge that is never expected must still be taken if it is the only one.
  for (double& guess : guesses) guess += 1e-12;
  return ToShares(function.graph.shape, std::move(guesses));
}

std::vector<Count> Rounded(const std::vector<double>& flow, double factor) {
  std::vector<Count> counts;
  counts.reserve(flow.size());
  for (const double count : flow) {
    counts.push_back(std::llround(std::min(count * factor, kLargestGraphCount)));
  }
  return counts;
}

class GraphCountMover {
 public:
  GraphCountMover(const Shape& before, const GraphCounts& counts, const CurrentFunction& now)
      : before_(before),
        old_counts_(counts),
        old_blocks_(BlockCounts(before, counts)),
        now_(now.graph.shape),
        guesses_(GuessedShares(now)),
        pairs_(PairBlocks(before, now_)),
        network_(NetworkOf(now_)) {}

  MovedCounts Run() {
    MovedCounts moved{.applied = Measure()};
    StartNewCode();
    const FlowCounts<Count> fit = SolveFlow(network_);
    const std::vector<double> flow = FlowFromShares(network_, ChooseShares(fit));
    // The function is entered as often as before, unless that would make it do more work. Samples
    // may also have missed the way into a long loop.
    const double same_work = std::accumulate(fit.edges.begin(), fit.edges.end(), 0.0) /
                             std::accumulate(flow.begin(), flow.end(), 0.0);
    const auto entries = static_cast<double>(old_blocks_[0]);
    moved.counts.edges = Rounded(flow, entries == 0 ? same_work : std::min(entries, 2 * same_work));
    MoveTargetsAndValues(moved.counts);
    moved.counts.first_call = old_counts_.first_call;
    return moved;
  }

 private:
  // The way of the old test that is this way of the new one. A switch goes by where its cases lead,
  // since enumerators are often renumbered.
  const ShapeEdge* OldEdgeOf(const ShapeEdge& edge) const {
    const BlockPair& pair = pairs_[edge.from];
    if (pair.test == kUnpaired) return nullptr;
    const bool is_of_test = edge.kind == EdgeKind::kHolds || edge.kind == EdgeKind::kFails;
    for (const ShapeEdge& old : before_.EdgesFrom(pair.test)) {
      if (old.kind != edge.kind) continue;
      if (is_of_test ? !pair.test_has_changed : old.to == pairs_[edge.to].body) return &old;
    }
    return nullptr;
  }

  double OldCountOf(const ShapeEdge& old) const {
    return static_cast<double>(old_counts_.edges[before_.IndexOf(old)]);
  }

  Count Measure() {
    Count applied = old_blocks_[0];
    const auto apply = [&](uint32_t old, Count size) {
      AddTo(applied, SaturatingMultiply(old_blocks_[old], size));
    };
    network_.nodes[0].measured = {static_cast<double>(old_blocks_[0]), 1};
    for (uint32_t block = 2; block < pairs_.size(); ++block) {
      const auto& [body, likeness, test, test_has_changed] = pairs_[block];
      if (test != kUnpaired && !test_has_changed) apply(test, SizeOfTest(before_.blocks[test]));
      if (body == kUnpaired) continue;
      const auto size = static_cast<double>(SizeOfBody(before_.blocks[body]));
      apply(body, std::llround(size * likeness));
      network_.nodes[block].measured = {static_cast<double>(old_blocks_[body]),
                                        likeness * likeness * std::min(1.0, size / kTellingSize)};
    }
    for (const ShapeEdge& edge : now_.edges) {
      Measurement& measured = network_.edges[now_.IndexOf(edge)].measured;
      if (const ShapeEdge* old = OldEdgeOf(edge)) {
        measured = {OldCountOf(*old), 1};
      } else if (guesses_[now_.IndexOf(edge)] < 1e-6 && edge.from != 0) {
        // A call seldom fails to return, or else each would be a way out for any surplus.
        measured = {0, 100};
      }
    }
    return applied;
  }

  // The solver changes what was not measured no more than it must, so that starts from the guesses.
  void StartNewCode() {
    std::vector<double> in(network_.nodes.size());
    for (const FlowNetwork::Edge& edge : network_.edges) in[edge.to] += edge.measured.count;
    for (int sweep = 0; sweep < kSweepsThroughNewCode; ++sweep) {
      for (size_t i = 0; i < network_.edges.size(); ++i) {
        auto& [from, to, edge] = network_.edges[i];
        Measurement& node = network_.nodes[from].measured;
        if (node.weight == 0) node.count = std::max(in[from], 0.0);
        if (edge.weight > 0) continue;
        const double count = node.count * guesses_[i];
        in[to] += count - std::exchange(edge.count, count);
      }
    }
  }

  // The fit keeps the blocks' counts, which is wrong wherever a test now sends the flow elsewhere.
  std::vector<double> ChooseShares(const FlowCounts<Count>& fit) const {
    const std::vector<double> largest = LargestShares(network_, fit);
    std::vector<double> shares = guesses_;
    for (size_t i = 0; i < shares.size(); ++i) shares[i] += static_cast<double>(fit.edges[i]);
    shares = ToShares(now_, std::move(shares));
    for (uint32_t block = 2; block < pairs_.size(); ++block) {
      if (now_.blocks[block].test.form == 0) continue;
      const std::span<const ShapeEdge> edges = now_.EdgesFrom(block);
      const bool leaves_loop = std::ranges::any_of(
          edges, [&](const ShapeEdge& edge) { return largest[now_.IndexOf(edge)] < 1; });
      for (const ShapeEdge& edge : edges) {
        const size_t i = now_.IndexOf(edge);
        const ShapeEdge* old = OldEdgeOf(edge);
        if (old == nullptr) {
          // Before the shares are scaled to 1 again.
          const double least = LeastShare(edge) * largest[i];
          shares[i] = std::max(shares[i], least / (1 - least));
        } else if (edge.kind != EdgeKind::kOther && old_blocks_[old->from] > 0) {
          // The rounds of a loop hang on all its ways out, which only the fit sees together.
          const double share = OldCountOf(*old) / static_cast<double>(old_blocks_[old->from]);
          if (!leaves_loop || std::abs(share - shares[i]) < share / 4) shares[i] = share + 1e-12;
        }
      }
    }
    return ToShares(now_, std::move(shares));
  }

  double LeastShare(const ShapeEdge& edge) const {
    const double guess = guesses_[now_.IndexOf(edge)];
    const bool is_two_way = edge.kind != EdgeKind::kOther;
    if (pairs_[edge.from].test_has_changed && is_two_way && guess > kUnlikely) return 0.5;
    // One more way into code that never ran is most likely one more check for an error.
    const BlockPair& target = pairs_[edge.to];
    const bool never_ran = target.body != kUnpaired && old_blocks_[target.body] == 0 &&
                           SizeOfBody(now_.blocks[edge.to]) > 0 && target.likeness == 1;
    return never_ran ? 0 : guess * kLeastShareOfGuess;
  }

  void MoveTargetsAndValues(GraphCounts& counts) const {
    const std::vector<Count> blocks = BlockCounts(now_, counts);
    for (uint32_t block = 2; block < pairs_.size(); ++block) {
      const uint32_t old_block = pairs_[block].body;
      if (old_block == kUnpaired || old_blocks_[old_block] == 0) continue;
      const double factor =
          static_cast<double>(blocks[block]) / static_cast<double>(old_blocks_[old_block]);
      const auto scaled = [&](Count count) {
        return Rounded({static_cast<double>(count)}, factor)[0];
      };
      for (auto value = old_counts_.values.lower_bound({old_block, 0, 0});
           value != old_counts_.values.end() && pairs_[block].likeness >= kLikenessForValues;
           ++value) {
        const auto [its_block, place, number] = value->first;
        if (its_block != old_block) break;
        counts.values[{block, place, number}] = scaled(value->second);
      }
      const std::span<const ShapeCall> olds = before_.CallsIn(old_block);
      auto old = olds.begin();
      for (const ShapeCall& call : now_.CallsIn(block)) {
        if (!call.callee.empty()) continue;
        old = std::find_if(old, olds.end(), [](const auto& one) { return one.callee.empty(); });
        if (old == olds.end()) break;
        const uint32_t index = &*old++ - before_.calls.data();
        for (auto target = old_counts_.targets.lower_bound({index, Name()});
             target != old_counts_.targets.end() && target->first.first == index; ++target) {
          counts.targets[{&call - now_.calls.data(), target->first.second}] =
              scaled(target->second);
        }
      }
    }
  }

  const Shape& before_;
  const GraphCounts& old_counts_;
  std::vector<Count> old_blocks_;
  const Shape& now_;
  std::vector<double> guesses_;
  std::vector<BlockPair> pairs_;
  FlowNetwork network_;
};

// Whatever the callees are called, which a new namespace changes.
bool HasSameCode(const Shape& a, const Shape& b) {
  const auto site = [](const ShapeCall& call) {
    return std::pair(call.block, call.callee.empty());
  };
  return a.blocks == b.blocks && a.edges == b.edges &&
         std::ranges::equal(a.calls, b.calls, {}, site, site);
}

}  // namespace

MovedCounts MoveGraphCounts(const Shape& before, const GraphCounts& counts,
                            const CurrentFunction& now) {
  if (HasSameCode(before, now.graph.shape)) return {counts, WeightOf(before, counts)};
  return GraphCountMover(before, counts, now).Run();
}

GraphCounts GuessGraphCounts(const CurrentFunction& now, Count entries) {
  // What is only guessed must not outweigh all that was measured.
  constexpr double kMostGuessedRounds = 16;
  std::vector<double> flow = FlowFromShares(NetworkOf(now.graph.shape), GuessedShares(now));
  for (double& count : flow) count = std::min(count, kMostGuessedRounds);
  return {.edges = Rounded(flow, static_cast<double>(entries))};
}

}  // namespace fdo
