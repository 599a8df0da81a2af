// Counts on graphs: their file, the flow that follows from shares, and moving them through edits.

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "code/flow_shares.h"
#include "formats/graph_trailer.h"
#include "rebase/graph_counts.h"

namespace fdo {
namespace {

// Blocks in a row, each with a test that jumps anywhere, so that loops overlap. The counts are
// those of real walks through it.
struct WalkedGraph {
  explicit WalkedGraph(uint32_t seed) {
    std::mt19937 random(seed);
    const uint32_t size = 4 + random() % 30;
    Shape& shape = function.graph.shape;
    shape.blocks.resize(size);
    shape.edges.push_back({0, 2});
    std::vector<double> jumps(size);
    for (uint32_t i = 2; i < size; ++i) {
      for (int k = 0; k < 6; ++k) shape.blocks[i].features.push_back(1 << 14 | (i * 8 + k));
      if (i + 1 == size) break;
      shape.blocks[i].test = {i, false, {static_cast<Feature>(3 << 14 | i)}};
      const uint32_t target = 2 + random() % (size - 2);
      shape.edges.push_back({i, target == i + 1 ? i : target, ShapeEdge::Kind::kHolds});
      shape.edges.push_back({i, i + 1, ShapeEdge::Kind::kFails});
      jumps[i] = 0.05 + 0.01 * static_cast<double>(random() % 30);
    }
    shape.edges.push_back({size - 1, 1});
    function.guesses.assign(shape.edges.size(), 1);
    counts.edges.resize(shape.edges.size());
    for (int walk = 0; walk < 500; ++walk) {
      for (uint32_t at = 0; at != 1;) {
        const auto edges = shape.EdgesFrom(at);
        const bool jumps_now = std::bernoulli_distribution(jumps[at])(random);
        const ShapeEdge& edge = jumps_now ? edges.front() : edges.back();
        counts.edges[shape.IndexOf(edge)] += kGraphScale;
        at = edge.to;
      }
    }
  }

  CurrentFunction function;
  GraphCounts counts;
};

TEST(Graphs, TheSharesOfWalksGiveTheirCounts) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const auto [function, counts] = WalkedGraph(seed);
    const Shape& shape = function.graph.shape;
    const std::vector<Count> blocks = BlockCounts(shape, counts);
    FlowNetwork network{std::vector<FlowNetwork::Node>(blocks.size()), {}};
    std::vector<double> shares;
    for (const ShapeEdge& edge : shape.edges) {
      network.edges.push_back({edge.from, edge.to, {}});
      shares.push_back(static_cast<double>(counts.edges[shares.size()]) /
                       static_cast<double>(blocks[edge.from] + (blocks[edge.from] == 0 ? 1 : 0)));
    }
    const std::vector<double> flow = FlowFromShares(network, shares);
    for (size_t i = 0; i < flow.size(); ++i) {
      ASSERT_NEAR(flow[i] * static_cast<double>(blocks[0]), counts.edges[i], 0.01) << seed;
    }
  }
}

TEST(Graphs, OtherStatementsInOneBlockChangeNoCount) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const auto [function, counts] = WalkedGraph(seed);
    CurrentFunction edited = function;
    std::vector<ShapeBlock>& blocks = edited.graph.shape.blocks;
    blocks[2 + seed % (blocks.size() - 2)].features = {1, 2, 3};
    const MovedCounts moved = MoveGraphCounts(function.graph.shape, counts, edited);
    EXPECT_LT(moved.applied, WeightOf(function.graph.shape, counts)) << seed;
    for (size_t i = 0; i < counts.edges.size(); ++i) {
      ASSERT_NEAR(moved.counts.edges[i], counts.edges[i],
                  static_cast<double>(counts.edges[i]) / 100 + 2)
          << seed;
    }
  }
}

TEST(Graphs, CountsFromAnyOtherGraphBalance) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const auto [before, counts] = WalkedGraph(seed);
    const CurrentFunction now = WalkedGraph(seed + 100).function;
    const Shape& shape = now.graph.shape;
    const GraphCounts moved = MoveGraphCounts(before.graph.shape, counts, now).counts;
    const std::vector<Count> in = BlockCounts(shape, moved);
    EXPECT_GT(in[0], 0U) << seed;
    for (uint32_t block = 2; block < in.size(); ++block) {
      Count out = 0;
      for (const ShapeEdge& edge : shape.EdgesFrom(block)) out += moved.edges[shape.IndexOf(edge)];
      ASSERT_NEAR(in[block], out, 8) << seed;
    }
  }
}

TEST(Graphs, ATrailerIsReadBackWholeOrRefused) {
  GraphProfile graphs{.units = {{"a.c", true}, {"b/c.c", false}}, .known = {7, 0xffffffff}};
  for (uint32_t seed = 0; seed < 3; ++seed) {
    auto [function, counts] = WalkedGraph(seed);
    function.graph.name = StrCat('f', seed);
    function.graph.shape.calls = {{2, "", 9}, {3, "callee", 11}};
    counts.targets[{0, "target"}] = seed + 1;
    graphs.functions[function.graph] = counts;
  }
  for (const bool as_text : {false, true}) {
    const std::string start = as_text ? "f:1:1\n" : std::string("adcg\2\0\0\0", 8);
    const std::string file = start + SerializeGraphTrailer(graphs, as_text);
    std::string_view rest = file;
    const std::string_view trailer = TakeGraphTrailer(rest);
    EXPECT_EQ(rest, start);
    EXPECT_TRUE(ParseGraphTrailer(trailer, "in") == graphs);
    for (size_t size = 22; size + 1 < trailer.size(); size += 7) {
      EXPECT_THROW(ParseGraphTrailer(trailer.substr(0, size), "in"), Error) << size;
    }
  }
}

}  // namespace
}  // namespace fdo
