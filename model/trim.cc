#include "model/trim.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "model/merge.h"
#include "model/summary.h"
#include "model/walk.h"

namespace fdo {
namespace {

// An inlinee has no head count, so its first location stands in.
Count EntryCount(const FunctionProfile& function, bool inlinees_have_heads = false) {
  Count entries = function.body.empty() ? 0 : function.body.begin()->second.count;
  if (!function.inlinees.empty()) {
    const Location first = function.inlinees.begin()->first.location;
    if (function.body.empty() || first < function.body.begin()->first) {
      entries = 0;
      for (const auto& [call, callee] : function.inlinees) {
        if (call.location != first) break;
        AddTo(entries, inlinees_have_heads ? callee.head : EntryCount(callee));
      }
    }
  }
  return std::max<Count>(entries, function.total > 0 ? 1 : 0);
}

// From the bottom up, so that a deep chain is walked once.
void SetInlineeHeads(FunctionProfile& function) {
  for (auto& [call, callee] : function.inlinees) {
    SetInlineeHeads(callee);
    callee.head = EntryCount(callee, /*inlinees_have_heads=*/true);
  }
}

// Runs `change`, which alters the total of `callee`, and passes the difference on to `caller`.
void ChangeInlinee(FunctionProfile& caller, const FunctionProfile& callee, const auto& change) {
  const Count others = caller.total - std::min(caller.total, callee.total);
  const Count before = callee.total;
  change();
  if (callee.total != before) caller.total = SaturatingAdd(others, callee.total);
}

// Turns inlinees, which have their head counts, into calls.
void AddCalls(FunctionProfile& caller, const SortedMap<InlinedCall, FunctionProfile>& inlinees) {
  SortedMap<Location, SortedMap<Name, Count>> calls;
  for (const auto& [call, callee] : inlinees) {
    caller.total -= std::min(caller.total, callee.total);
    if (callee.head > 0) calls[call.location][call.callee] = callee.head;
  }
  caller.body.Merge(calls, [&](LocationCounts& site, const SortedMap<Name, Count>& targets) {
    site.call_targets.Merge(targets, [](Count& sum, Count count) { AddTo(sum, count); });
    Count all_calls = 0;
    for (const auto& [target, count] : site.call_targets) AddTo(all_calls, count);
    if (all_calls <= site.count) return;
    AddTo(caller.total, all_calls - site.count);
    site.count = all_calls;
  });
}

void Outline(FunctionProfile& function, size_t levels_left, size_t levels,
             SourceProfile& outlined) {
  if (levels_left > 0) {
    for (auto& entry : function.inlinees) {
      entry.second.head = 0;
      ChangeInlinee(function, entry.second,
                    [&] { Outline(entry.second, levels_left - 1, levels, outlined); });
    }
    return;
  }
  auto inlinees = std::exchange(function.inlinees, {});
  AddCalls(function, inlinees);
  for (auto& [call, callee] : inlinees) {
    if ((std::exchange(callee.attributes, 0) & kDuplicatedIntoBase) != 0) continue;
    Outline(callee, levels, levels, outlined);
    AddFunction(outlined.functions[{call.callee}], callee);
  }
}

void OutlineNamed(FunctionProfile& function, const std::set<Name>& names, SourceProfile& outlined) {
  SortedMap<InlinedCall, FunctionProfile> calls;
  function.inlinees.EraseIf([&](auto& entry) {
    FunctionProfile& callee = entry.second;
    ChangeInlinee(function, callee, [&] { OutlineNamed(callee, names, outlined); });
    if (!names.contains(entry.first.callee)) return false;
    callee.head = EntryCount(callee);
    calls[entry.first] = {.total = callee.total, .head = callee.head};
    AddFunction(outlined.functions[{entry.first.callee}], callee);
    return true;
  });
  AddCalls(function, calls);
}

// The entries of [begin, end) but for the `limit` heaviest. Among equals the first stays.
template <class Entry>
void ListLightest(const Entry* begin, const Entry* end, size_t limit, const auto& weight,
                  std::set<const Entry*>& lightest) {
  const std::span all(begin, end);
  if (all.size() <= limit) return;
  const auto entries = HeaviestFirst(all, weight);
  lightest.insert(entries.begin() + limit, entries.end());
}

void LimitInlinees(FunctionProfile& function, size_t limit) {
  auto& inlinees = function.inlinees;
  std::set<decltype(function.inlinees)::const_iterator> lightest;
  for (auto* begin = inlinees.begin(); begin != inlinees.end();) {
    auto* end = std::find_if(begin, inlinees.end(), [&](const auto& entry) {
      return entry.first.location != begin->first.location;
    });
    const auto total = [](const FunctionProfile& callee) { return callee.total; };
    ListLightest(begin, end, limit, total, lightest);
    begin = end;
  }
  for (const auto* entry : lightest)
    function.total -= std::min(function.total, entry->second.total);
  inlinees.EraseIf([&](const auto& entry) { return lightest.contains(&entry); });
  for (auto& entry : inlinees) {
    ChangeInlinee(function, entry.second, [&] { LimitInlinees(entry.second, limit); });
  }
}

}  // namespace

void LimitInlineDepth(SourceProfile& profile, size_t levels) {
  SourceProfile outlined;
  for (auto& [context, function] : profile.functions) {
    SetInlineeHeads(function);
    Outline(function, levels, levels, outlined);
  }
  AddProfile(profile, outlined);
}

void OutlineInstances(SourceProfile& profile, const std::set<Name>& functions) {
  if (functions.empty()) return;
  SourceProfile outlined;
  for (auto& [context, function] : profile.functions) OutlineNamed(function, functions, outlined);
  AddProfile(profile, outlined);
}

void LimitInlineesPerLocation(SourceProfile& profile, size_t limit) {
  for (auto& [context, function] : profile.functions) LimitInlinees(function, limit);
}

void LimitCallTargets(SourceProfile& profile, size_t limit) {
  ForEachInstance(profile, [&](Name, FunctionProfile& function) {
    for (auto& [location, counts] : function.body) {
      auto& targets = counts.call_targets;
      std::set<decltype(counts.call_targets)::const_iterator> lightest;
      ListLightest(targets.begin(), targets.end(), limit, std::identity(), lightest);
      targets.EraseIf([&](const auto& entry) { return lightest.contains(&entry); });
    }
  });
}

size_t StripFunctions(SourceProfile& profile,
                      const std::function<bool(const std::string&)>& matches) {
  return std::erase_if(profile.functions, [&](const auto& entry) {
    if (!matches(entry.first.function)) return false;
    profile.symbol_list.erase(entry.first.function);
    return true;
  });
}

Count ShareOfAll(double share, const SourceProfile& profile) {
  Count all = 0;
  for (const auto& [context, function] : profile.functions) AddTo(all, function.total);
  return static_cast<Count>(static_cast<double>(all) * share);
}

void ScaleCounts(FunctionProfile& function, Scale scale) {
  function.total = scale(function.total);
  function.head = scale(function.head);
  for (auto& [location, counts] : function.body) {
    counts.count = scale(counts.count);
    for (auto& [target, calls] : counts.call_targets) calls = scale(calls);
  }
  for (auto& [call, callee] : function.inlinees) ScaleCounts(callee, scale);
}

}  // namespace fdo
