#include "layout/block_order.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/CodeLayout.h>

#include <algorithm>
#include <unordered_set>

namespace fdo {
namespace {

// A block of the map with the padding behind it, and any empty blocks that fall into it: no sample
// can tell those apart.
struct Node {
  std::vector<uint32_t> ids;
  AddressRange code;
  bool is_landing_pad = false;
  Count count = 0;
};

// The entry first.
std::vector<Node> NodesOf(const MappedFunction& mapped) {
  std::vector<Node> nodes;
  for (const MappedPart& part : mapped.parts) {
    bool continues = false;
    for (size_t i = 0; i < part.size(); ++i) {
      const MappedBlock& block = part[i];
      if (!continues) nodes.emplace_back();
      Node& node = nodes.back();
      node.ids.push_back(block.id);
      node.code = {block.code.begin, i + 1 < part.size() ? part[i + 1].code.begin : block.code.end};
      node.is_landing_pad |= block.is_landing_pad;
      continues = node.code.size() == 0 && block.can_fall_through;
    }
  }
  return nodes;
}

// Gives the nodes their counts, and returns the edges between them that ran.
std::vector<CountedEdge> CountNodes(const SampledFunction& function, const CountedCode& code,
                                    std::vector<Node>& nodes) {
  std::vector<ElfAddress> starts;
  IntervalMap<BlockId> owners;
  for (BlockId id = 0; id < nodes.size(); ++id) {
    starts.push_back(nodes[id].code.begin);
    owners.Add(nodes[id].code, id);
  }
  owners.Freeze();
  CountedFunction counted = code.Measured(function, starts);
  // Whatever a sample saw stays hot, even if the repair finds no way to it.
  const std::vector<Count> measured = counted.blocks;
  code.Balance(function, counted);

  std::vector<BlockId> node_of;
  const auto start_of = [&](BlockId id) {
    return function.instructions[counted.graph.blocks()[id].first].address;
  };
  for (BlockId id = 0; id < counted.blocks.size(); ++id) {
    const auto* owner = owners.Find(start_of(id));
    node_of.push_back(owner == nullptr ? kNoBlock : owner->value);
    if (owner == nullptr) continue;
    Count& count = nodes[owner->value].count;
    count = std::max({count, counted.blocks[id], std::min<Count>(measured[id], 1)});
  }
  std::vector<CountedEdge> edges;
  for (const CountedEdge& edge : counted.edges) {
    const BlockId from = node_of[edge.from];
    const BlockId to = node_of[edge.to];
    if (edge.count > 0 && from != to && from != kNoBlock && to != kNoBlock) {
      edges.push_back({from, to, edge.count});
    }
  }
  std::ranges::sort(edges, {},
                    [](const CountedEdge& edge) { return std::pair(edge.from, edge.to); });
  return edges;
}

// `hot` starts with the entry, and so does the result. `edges` are sorted.
std::vector<BlockId> Reorder(const std::vector<Node>& nodes, const std::vector<BlockId>& hot,
                             const std::vector<CountedEdge>& edges) {
  if (hot.size() <= 2) return hot;
  std::vector<uint64_t> index_of(nodes.size());
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> counts;
  for (const BlockId id : hot) {
    index_of[id] = sizes.size();
    sizes.push_back(nodes[id].code.size());
    counts.push_back(nodes[id].count);
  }
  std::vector<llvm::codelayout::EdgeCount> jumps;
  for (const CountedEdge& edge : edges) {
    if (jumps.empty() || jumps.back().src != index_of[edge.from] ||
        jumps.back().dst != index_of[edge.to]) {
      jumps.push_back({index_of[edge.from], index_of[edge.to], 0});
    }
    AddTo(jumps.back().count, edge.count);
  }
  std::vector<BlockId> order;
  for (const uint64_t index : llvm::codelayout::computeExtTspLayout(sizes, counts, jumps)) {
    order.push_back(hot[index]);
  }
  return order;
}

}  // namespace

Function ExtentOf(const MappedFunction& mapped) {
  Function function{.entry = mapped.entry()};
  for (const MappedPart& part : mapped.parts) {
    const AddressRange range{part.front().code.begin, part.back().code.end};
    if (range.size() > 0) function.ranges.push_back(range);
  }
  std::ranges::sort(function.ranges);
  return function;
}

std::optional<BlockOrder> OrderBlocks(const MappedFunction& mapped, const SampledFunction& function,
                                      const CountedCode& code, const BlockOrderOptions& options) {
  if (function.instructions.empty()) return std::nullopt;
  std::vector<Node> nodes = NodesOf(mapped);
  const std::vector<CountedEdge> edges = CountNodes(function, code, nodes);
  if (std::ranges::all_of(nodes, [](const Node& node) { return node.count == 0; })) {
    return std::nullopt;
  }
  std::vector<BlockId> order;
  for (BlockId id = 0; id < nodes.size(); ++id) {
    if (id == 0 || nodes[id].count > 0) order.push_back(id);
  }
  if (options.reorders) order = Reorder(nodes, order, edges);

  // All landing pads must share a section, or the compiler moves the hot ones out too.
  const bool catches =
      std::ranges::any_of(order, [&](BlockId id) { return nodes[id].is_landing_pad; });
  for (BlockId id = 1; id < nodes.size(); ++id) {
    if (nodes[id].count == 0 && (!options.splits || (catches && nodes[id].is_landing_pad))) {
      order.push_back(id);
    }
  }
  BlockOrder result{.has_cold_part = order.size() < nodes.size()};
  // A block that was cloned has its original's number, and a number twice is fatal.
  std::unordered_set<uint32_t> listed;
  for (const BlockId id : order) {
    result.size += nodes[id].code.size();
    for (const uint32_t block : nodes[id].ids) {
      if (listed.insert(block).second) result.ids.push_back(block);
    }
  }
  return result;
}

void TuneExtTsp(uint32_t forward_distance, uint32_t backward_distance, uint32_t split_threshold) {
  const auto set = [](const char* name, uint32_t value) {
    llvm::cl::getRegisteredOptions()[name]->addOccurrence(0, name, std::to_string(value));
  };
  set("ext-tsp-forward-distance", forward_distance);
  set("ext-tsp-backward-distance", backward_distance);
  set("ext-tsp-chain-split-threshold", split_threshold);
}

}  // namespace fdo
