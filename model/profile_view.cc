#include "model/profile_view.h"

#include <algorithm>
#include <array>

#include "model/labels.h"

namespace fdo {
namespace {

uint32_t OffsetOf(CodePlace place) { return std::min<uint64_t>(place.offset, kLeavesFunction - 1); }

void AddEdge(const BranchProfile& branches, const BranchEdge& edge, ProfileView& view) {
  const BranchSymbol& from = branches.symbols[edge.from.symbol];
  const BranchSymbol& to = branches.symbols[edge.to.symbol];
  const bool enters = to.kind != SymbolKind::kNone && edge.to.offset == 0;
  if (enters) AddTo(view.profile.functions[{to.name}].head, edge.count);
  if (from.kind == SymbolKind::kNone) return;

  const bool leaves = enters || edge.from.symbol != edge.to.symbol;
  const Location location{OffsetOf(edge.from), leaves ? kLeavesFunction : OffsetOf(edge.to)};
  FunctionProfile& function = view.profile.functions[{from.name}];
  LocationCounts& counts = function.body[location];
  AddTo(function.total, edge.count);
  AddTo(counts.count, edge.count);
  if (leaves) AddTo(counts.call_targets[to.name], edge.count);
  if (edge.mispredicted > 0) AddTo(view.mispredictions[{from.name, location}], edge.mispredicted);
}

}  // namespace

std::string ProfileView::Label(Location location) const {
  if (keyed_by_block()) {
    const bool stays = keys == KeyKind::kBlocks && location.discriminator != kLeavesFunction;
    return StrCat("block ", location.offset, stays ? StrCat(" -> ", location.discriminator) : "");
  }
  if (!keyed_by_address()) return LocationLabel(location);
  const bool stays = keys == KeyKind::kBranches && location.discriminator != kLeavesFunction;
  return StrCat("+0x", Hex(location.offset), stays ? " -> +0x" + Hex(location.discriminator) : "");
}

ProfileView ViewOfBranches(const BranchProfile& branches) {
  ProfileView view{
      .format = "BOLT .fdata, " + Describe(branches.traits),
      .keys = branches.traits.plain_samples ? KeyKind::kAddresses : KeyKind::kBranches};
  for (const BranchEdge& edge : branches.edges) AddEdge(branches, edge, view);
  for (const auto& [place, count] : branches.samples) {
    const BranchSymbol& symbol = branches.symbols[place.symbol];
    if (symbol.kind == SymbolKind::kNone) continue;
    FunctionProfile& function = view.profile.functions[{symbol.name}];
    AddTo(function.total, count);
    AddTo(function.body[{OffsetOf(place)}].count, count);
  }
  return view;
}

ProfileView ViewOfBlocks(const BlockProfile& blocks) {
  ProfileView view{
      .format = "BOLT YAML, " + Describe(blocks.traits),
      .keys = blocks.traits.plain_samples ? KeyKind::kSampledBlocks : KeyKind::kBlocks};
  for (const auto& [version, profiled] : blocks.functions) {
    const std::string& name = version.name;
    FunctionProfile& function = view.profile.functions[{name}];
    AddTo(function.head, profiled.entries);
    AddTo(function.total, TotalOf(profiled));
    const auto add = [&](Location location, Count count, Count mispredicted) {
      if (count > 0) AddTo(function.body[location].count, count);
      if (mispredicted > 0) AddTo(view.mispredictions[{name, location}], mispredicted);
    };
    for (const ProfiledBlock& block : profiled.blocks) {
      add({block.index}, block.samples, 0);
      for (const BlockJump& jump : block.successors)
        add({block.index, jump.to}, jump.count, jump.mispredicted);
      for (const BlockCall& call : block.calls) {
        add({block.index, kLeavesFunction}, call.count, call.mispredicted);
        const std::string callee = call.callee.empty() ? std::string(kUnknownSymbol) : call.callee;
        AddTo(function.body[{block.index, kLeavesFunction}].call_targets[callee], call.count);
      }
    }
  }
  return view;
}

std::string_view Describe(KeyKind keys) {
  constexpr std::array<std::string_view, 7> kNames = {
      "lines",    "pseudo probes",        "counters", "addresses",
      "branches", "edges between blocks", "blocks"};
  return kNames[static_cast<size_t>(keys)];
}

}  // namespace fdo
