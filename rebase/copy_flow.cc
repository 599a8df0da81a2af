#include "rebase/copy_flow.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace fdo {
namespace {

constexpr double kWeightOfOldCount = 60;
constexpr double kWeightOfLimit = 2;
// The old counts balance without a new branch, so the flow alone would say that it is never taken.
// It gets at least this part of an even share.
constexpr double kLeastShareOfNewBranch = 1.0 / 8;
constexpr double kLargestEstimate = 0x1p62;

// For each scope, the call in `root` that it was inlined by way of; `root` for itself; or none.
std::vector<std::optional<ScopeId>> FindCallsOfScopes(const PlacedFunction& placed, ScopeId root) {
  std::vector<std::optional<ScopeId>> calls(placed.scopes.size());
  calls[root] = root;
  for (ScopeId id = root + 1; id < calls.size(); ++id) {
    const ScopeId parent = placed.scopes[id].parent;
    calls[id] = parent == root ? id : calls[parent];
  }
  return calls;
}

}  // namespace

CopyFlow::CopyFlow(const CodeCopy& copy, const FlowGraph& graph) {
  const std::vector<std::optional<ScopeId>> calls = FindCallsOfScopes(*copy.placed, copy.scope);
  std::map<uint32_t, std::vector<const PlacedRun*>> runs;  // By the rank of their blocks.
  for (const PlacedRun& run : copy.placed->runs) {
    if (!calls[run.scope]) continue;
    for (BlockId id = graph.BlockOf(run.first); id <= graph.BlockOf(run.end - 1); ++id) {
      runs[graph.blocks()[id].rank].push_back(&run);
    }
  }
  if (copy.scope == kFunctionScope) {
    for (const BasicBlock& block : graph.blocks()) runs[block.rank];
  }
  std::map<BlockId, uint32_t> indices;
  std::set<ScopeId> begun;
  for (const auto& [rank, its_runs] : runs) {
    indices[graph.by_rank()[rank]] = blocks_.size();
    Block& block = blocks_.emplace_back();
    for (const PlacedRun* run : its_runs) {
      if (run->scope == copy.scope) {
        block.own.push_back(run->location);
      } else if (begun.insert(*calls[run->scope]).second) {
        block.calls_begun.push_back(copy.placed->scopes[*calls[run->scope]].call_site);
      }
    }
    for (const Location location : std::set(block.own.begin(), block.own.end())) {
      ++blocks_of_locations_[location];
    }
  }
  const auto is_outside = [&](BlockId id) { return !indices.contains(id); };
  for (const auto& [rank, its_runs] : runs) {
    const BasicBlock& block = graph.blocks()[graph.by_rank()[rank]];
    const uint32_t index = network_.nodes.size();
    const bool may_leave = copy.code->instructions[block.end - 1].flow == Flow::kConditionalJump &&
                           block.successors.size() < 2;
    network_.nodes.push_back({.is_source = index == 0 || block.predecessors.empty() ||
                                           std::ranges::any_of(block.predecessors, is_outside),
                              .is_sink = may_leave || block.successors.empty() ||
                                         std::ranges::any_of(block.successors, is_outside)});
    blocks_[index].successor_count = block.successors.size();
    blocks_[index].has_one_entry = block.predecessors.size() == 1;
    for (const BlockId id : block.successors) {
      if (is_outside(id)) continue;
      const uint32_t next = indices.at(id);
      network_.edges.push_back({index, next});
      if (next > index) blocks_[next].predecessors.push_back(index);
    }
  }
}

// A location counts as its hottest block, so it measures a block only if it has no other. Else it
// is a limit, which is believed a little where the block has no new code.
CopyFlow::Evidence CopyFlow::Measure(const Block& block, const KnownCounts& known) const {
  std::vector<Count> own;
  Evidence evidence;
  bool has_new_code = !block.calls_begun.empty();
  for (const Location location : block.own) {
    const std::optional<Count> count = known(location);
    has_new_code |= !count;
    if (!count) continue;
    evidence.limit = std::min(evidence.limit, static_cast<double>(*count));
    if (blocks_of_locations_.at(location) == 1) own.push_back(*count);
  }
  if (!own.empty()) {
    // The optimiser moves single instructions to hotter and to colder blocks.
    std::ranges::sort(own);
    evidence.measured = {static_cast<double>(own[(own.size() - 1) / 2]), kWeightOfOldCount};
  } else if (!has_new_code && !block.own.empty()) {
    evidence.measured = {evidence.limit, kWeightOfLimit};
  }
  return evidence;
}

std::vector<double> CopyFlow::CountBlocks(const KnownCounts& known, Count entries) const {
  FlowNetwork network = network_;
  const auto even_share = [&](uint32_t from) {
    return network.nodes[from].measured.count / blocks_[from].successor_count;
  };
  std::vector<double> limits;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    auto [measured, limit] = Measure(blocks_[i], known);
    if (i == 0 && measured.weight < kWeightOfOldCount) {
      measured = {std::min(static_cast<double>(entries), limit), kWeightOfOldCount};
    } else if (measured.weight == 0) {
      // Where the flow leaves it open, each way of a branch stays as likely as the others.
      for (const uint32_t from : blocks_[i].predecessors) measured.count += even_share(from);
      measured.count = std::min(measured.count, limit);
    }
    network.nodes[i].measured = measured;
    limits.push_back(limit);
  }
  for (FlowNetwork::Edge& edge : network.edges) {
    edge.measured.count = std::min(even_share(edge.from), network.nodes[edge.to].measured.count);
  }
  std::vector<double> counts = FitFlow(network).nodes;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const Measurement& measured = network.nodes[i].measured;
    if (measured.weight == kWeightOfOldCount) {
      counts[i] = measured.count;
      continue;
    }
    for (const uint32_t from : blocks_[i].predecessors) {
      const uint32_t ways = blocks_[from].successor_count;
      counts[i] = std::max(counts[i], counts[from] * kLeastShareOfNewBranch / ways);
    }
    counts[i] = std::min(counts[i], limits[i]);
  }
  return counts;
}

void CopyFlow::Estimate(const KnownCounts& known, Count entries, std::span<const Location> wanted,
                        std::map<Location, Count>& counts) const {
  std::vector<double> of_blocks;
  std::map<Location, Count> found;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    for (const std::vector<Location>* locations : {&blocks_[i].own, &blocks_[i].calls_begun}) {
      for (const Location location : *locations) {
        if (!std::ranges::binary_search(wanted, location) || counts.contains(location)) continue;
        if (of_blocks.empty()) of_blocks = CountBlocks(known, entries);
        const Count count = std::llround(std::clamp(of_blocks[i], 0.0, kLargestEstimate));
        found[location] = std::max(found[location], count);
      }
    }
  }
  counts.merge(found);
}

std::vector<std::pair<uint32_t, uint32_t>> CopyFlow::GuardedLines() const {
  std::map<uint32_t, std::set<const Block*>> blocks_of_lines;
  for (const Block& block : blocks_) {
    for (const Location location : block.own) blocks_of_lines[location.offset].insert(&block);
  }
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (const auto& [line, blocks] : blocks_of_lines) {
    const Block& block = **blocks.begin();
    if (blocks.size() > 1 || !block.has_one_entry || block.predecessors.empty()) continue;
    const Block& guard = blocks_[block.predecessors[0]];
    if (!guard.own.empty()) pairs.emplace_back(guard.own.back().offset, line);
  }
  return pairs;
}

}  // namespace fdo
