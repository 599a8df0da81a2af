#include "bolt/block_counts.h"

#include <algorithm>
#include <unordered_map>

#include "base/parallel.h"

namespace fdo {
namespace {

class BlockCounter {
 public:
  BlockCounter(const BranchProfile& counts, const std::vector<FunctionShape>& shapes)
      : symbols_(counts.symbols), shapes_(shapes), profile_{{counts.traits.plain_samples}} {
    // The parts that BOLT split a function into have a symbol each, and one name.
    for (size_t i = 0; i < symbols_.size(); ++i) {
      functions_.push_back(
          symbols_[i].kind == SymbolKind::kNone
              ? nullptr
              : &profile_.functions[{symbols_[i].name, shapes[i].hash, shapes[i].block_count}]);
    }
  }

  void AddSamples(const PlaceSamples& samples) {
    const ShapedBlock* block = BlockHolding(samples.place);
    if (block == nullptr) return;
    AddTo(Counted(samples.place, *block).samples, samples.count);
    if (block->offset == 0) AddTo(functions_[samples.place.symbol]->entries, samples.count);
  }

  void AddEdge(const BranchEdge& edge) {
    const bool stays = functions_[edge.from.symbol] == functions_[edge.to.symbol];
    if (stays && AddJump(edge)) return;
    if (stays && edge.to.offset != 0) return;
    AddCall(edge, AddEntry(edge));
  }

  BlockProfile Finish() && {
    // BOLT anchors a changed function at its entries, so those are listed even with no count.
    for (uint32_t symbol = 0; symbol < symbols_.size(); ++symbol) {
      if (const ShapedBlock* entry = BlockAt({symbol, 0})) Counted({symbol, 0}, *entry);
      for (const uint32_t offset : shapes_[symbol].entries) {
        if (const ShapedBlock* entry = BlockAt({symbol, offset})) Counted({symbol, offset}, *entry);
      }
    }
    for (auto& [version, function] : profile_.functions) function.Normalize();
    return std::move(profile_);
  }

 private:
  const ShapedBlock* BlockHolding(CodePlace place) const {
    return shapes_[place.symbol].BlockHolding(place.offset);
  }

  const ShapedBlock* BlockAt(CodePlace place) const {
    const ShapedBlock* block = BlockHolding(place);
    return block != nullptr && block->offset == place.offset ? block : nullptr;
  }

  // Repeats add up in the end.
  ProfiledBlock& Counted(CodePlace place, const ShapedBlock& block) {
    std::vector<ProfiledBlock>& blocks = functions_[place.symbol]->blocks;
    if (blocks.empty() || blocks.back().index != block.index) {
      blocks.push_back({block.index, block.instructions, block.hash});
    }
    return blocks.back();
  }

  bool AddJump(const BranchEdge& edge) {
    const ShapedBlock* from = BlockHolding(edge.from);
    const ShapedBlock* to = BlockAt(edge.to);
    if (from == nullptr || to == nullptr) return false;
    const std::optional<std::vector<uint32_t>>& calls = shapes_[edge.from.symbol].calls;
    if (calls ? std::ranges::count(from->successors, to->index) == 0 : to->offset == 0)
      return false;
    if (to->offset == 0 && calls && std::ranges::binary_search(*calls, edge.from.offset))
      return false;
    Counted(edge.from, *from).successors.push_back({to->index, edge.count, edge.mispredicted});
    Counted(edge.to, *to);  // An edge is matched to changed code by the hashes of both its ends.
    return true;
  }

  // Returns which entry point of its function the edge leads to.
  uint32_t AddEntry(const BranchEdge& edge) {
    ProfiledFunction* function = functions_[edge.to.symbol];
    if (function == nullptr) return 0;
    if (edge.to.offset == 0) {
      AddTo(function->entries, edge.count);
      if (functions_[edge.from.symbol] == nullptr) AddTo(function->external_entries, edge.count);
    }
    const std::vector<uint32_t>& entries = shapes_[edge.to.symbol].entries;
    const auto entry = std::ranges::lower_bound(entries, edge.to.offset);
    const bool is_further_entry = entry != entries.end() && *entry == edge.to.offset;
    const ShapedBlock* block = BlockAt(edge.to);
    if (block != nullptr && (block->offset == 0 || is_further_entry || block->is_landing_pad)) {
      AddTo(Counted(edge.to, *block).entries, edge.count);
    }
    return is_further_entry ? entry - entries.begin() + 1 : 0;
  }

  void AddCall(const BranchEdge& edge, uint32_t entry) {
    const ShapedBlock* block = BlockHolding(edge.from);
    const std::optional<std::vector<uint32_t>>& calls = shapes_[edge.from.symbol].calls;
    if (block == nullptr || (calls && !std::ranges::binary_search(*calls, edge.from.offset)))
      return;
    Counted(edge.from, *block)
        .calls.push_back(
            {static_cast<uint32_t>(edge.from.offset - block->offset),
             functions_[edge.to.symbol] == nullptr ? "" : symbols_[edge.to.symbol].name, entry,
             edge.count, edge.mispredicted});
  }

  const std::vector<BranchSymbol>& symbols_;
  const std::vector<FunctionShape>& shapes_;
  BlockProfile profile_;
  std::vector<ProfiledFunction*> functions_;  // For each symbol; null for the unknown place.
};

}  // namespace

std::vector<FunctionShape> ShapeSymbols(const PlaceNames& places, const Fragments& fragments,
                                        const std::vector<FunctionBlocks>& blocks,
                                        const AddressTranslation& translation, int jobs) {
  std::unordered_map<ElfAddress, std::vector<const TranslatedFragment*>> translated;
  for (const TranslatedFragment& fragment : translation.fragments()) {
    std::vector<const TranslatedFragment*>& parts = translated[fragment.function];
    parts.insert(fragment.address == fragment.function ? parts.begin() : parts.end(), &fragment);
  }
  const std::vector<const BoltFunction*>& functions = places.functions();
  std::vector<FunctionShape> shapes(functions.size());
  std::vector<std::optional<Disassembler>> disassemblers(jobs);
  ParallelFor(jobs, functions.size(), [&](size_t i, int worker) {
    if (functions[i] == nullptr) return;
    const ElfAddress start = functions[i]->code.begin;
    if (const auto parts = translated.find(start); parts != translated.end()) {
      shapes[i] = ShapeOf(parts->second);
    } else if (const Fragment* fragment = fragments.Find(start)) {
      std::optional<Disassembler>& disassembler = disassemblers[worker];
      if (!disassembler) disassembler.emplace(fragments.elf().architecture());
      shapes[i] =
          ShapeOf(*fragment, blocks[fragments.IndexOf(*fragment)], fragments, *disassembler);
    }
  });
  return shapes;
}

BlockProfile CountBlocks(const BranchProfile& counts, const std::vector<FunctionShape>& shapes) {
  BlockCounter counter(counts, shapes);
  for (const PlaceSamples& samples : counts.samples) counter.AddSamples(samples);
  for (const BranchEdge& edge : counts.edges) counter.AddEdge(edge);
  return std::move(counter).Finish();
}

}  // namespace fdo
