#include "model/block_profile.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace fdo {
namespace {

template <class Entry, class Key, class Add>
void SortAndSum(std::vector<Entry>& entries, Key key, Add add) {
  const auto less = [&](const Entry& a, const Entry& b) { return key(a) < key(b); };
  if (!std::ranges::is_sorted(entries, less)) std::ranges::stable_sort(entries, less);
  size_t kept = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (kept > 0 && key(entries[kept - 1]) == key(entries[i])) {
      add(entries[kept - 1], entries[i]);
    } else if (kept++ != i) {
      entries[kept - 1] = std::move(entries[i]);
    }
  }
  entries.resize(kept);
}

template <class Entry>
void Append(std::vector<Entry>& into, std::vector<Entry>& from) {
  std::ranges::move(from, std::back_inserter(into));
}

}  // namespace

void ProfiledFunction::Normalize() {
  SortAndSum(
      blocks, [](const ProfiledBlock& block) { return block.index; },
      [](ProfiledBlock& into, ProfiledBlock& from) {
        AddTo(into.entries, from.entries);
        AddTo(into.samples, from.samples);
        Append(into.calls, from.calls);
        Append(into.successors, from.successors);
      });
  const auto add = [](auto& into, const auto& from) {
    AddTo(into.count, from.count);
    AddTo(into.mispredicted, from.mispredicted);
  };
  for (ProfiledBlock& block : blocks) {
    SortAndSum(
        block.calls,
        [](const BlockCall& call) { return std::tie(call.offset, call.callee, call.entry); }, add);
    SortAndSum(block.successors, [](const BlockJump& jump) { return jump.to; }, add);
  }
}

std::string Describe(BlockTraits traits) {
  return StrCat(traits.plain_samples ? "plain samples" : "branches",
                traits.depth_first ? ", numbered depth first" : "",
                traits.old_hashes ? ", with std-hash" : "");
}

Count TotalOf(const ProfiledFunction& function) {
  Count total = 0;
  for (const ProfiledBlock& block : function.blocks) {
    AddTo(total, block.samples);
    for (const BlockCall& call : block.calls) AddTo(total, call.count);
    for (const BlockJump& jump : block.successors) AddTo(total, jump.count);
  }
  return total;
}

void AddProfile(BlockProfile& into, BlockProfile from, Count weight) {
  if (into.functions.empty()) {
    into = {from.traits, from.binary, from.build_id, from.event, into.had_probes};
  } else if (!from.functions.empty() && into.build_id != from.build_id) {
    into.build_id.clear();
  }
  into.had_probes |= from.had_probes;
  for (auto& [version, function] : from.functions) {
    ForEachBlockCount(function, [&](Count& count) { count = SaturatingMultiply(count, weight); });
    ProfiledFunction& sum = into.functions[version];
    AddTo(sum.entries, function.entries);
    AddTo(sum.external_entries, function.external_entries);
    Append(sum.blocks, function.blocks);
    sum.Normalize();
  }
}

std::set<std::string> KeepHeaviestVersions(BlockProfile& profile) {
  std::set<std::string> names;
  auto& functions = profile.functions;
  for (auto at = functions.begin(); at != functions.end();) {
    const auto next = std::next(at);
    if (next == functions.end() || next->first.name != at->first.name) {
      at = next;
      continue;
    }
    names.insert(at->first.name);
    if (TotalOf(next->second) > TotalOf(at->second)) {
      at = functions.erase(at);
    } else {
      functions.erase(next);
    }
  }
  return names;
}

}  // namespace fdo
