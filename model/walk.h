// Visiting every function of a profile, inlined copies included.

#ifndef FDO_MODEL_WALK_H_
#define FDO_MODEL_WALK_H_

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "model/source_profile.h"

namespace fdo {

// Calls `visit(name, function)` for `function`, and then for what is inlined in it.
template <class Function, class Visit>
void ForEachInstance(Name name, Function& function, const Visit& visit) {
  visit(name, function);
  for (auto& [call, callee] : function.inlinees) ForEachInstance(call.callee, callee, visit);
}

template <class Profile, class Visit>
void ForEachInstance(Profile& profile, const Visit& visit) {
  for (auto& [context, function] : profile.functions) {
    ForEachInstance(context.function, function, visit);
  }
}

// The entries of a map, which can then be sorted, or taken by index.
template <class Map>
auto ListEntries(Map& map) {
  std::vector<decltype(&*map.begin())> entries;
  entries.reserve(map.size());
  for (auto& entry : map) entries.push_back(&entry);
  return entries;
}

// The entries by falling `weight(value)`, and in the map's order where weights are equal.
template <class Map, class Weight>
auto HeaviestFirst(Map& map, Weight weight) {
  auto entries = ListEntries(map);
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto* entry) { return weight(entry->second); });
  return entries;
}

// Calls `visit(name, function)` for each top-level function, on up to `jobs` threads.
template <class Visit>
void ForEachFunction(SourceProfile& profile, int jobs, const Visit& visit) {
  const auto entries = ListEntries(profile.functions);
  ParallelFor(jobs, entries.size(),
              [&](size_t i, int) { visit(entries[i]->first.function, entries[i]->second); });
}

// Calls `visit(count)` for every total, head, body count and call count.
template <class Profile, class Visit>
void ForEachCount(Profile& profile, const Visit& visit) {
  ForEachInstance(profile, [&](Name, auto& function) {
    visit(function.total);
    visit(function.head);
    for (auto& [location, counts] : function.body) {
      visit(counts.count);
      for (auto& [target, calls] : counts.call_targets) visit(calls);
    }
  });
}

// The function's own body counts, without its inlinees'.
inline Count SelfCount(const FunctionProfile& function) {
  Count sum = 0;
  for (const auto& [location, counts] : function.body) AddTo(sum, counts.count);
  return sum;
}

// Sets each total to the sum of the counts below it, as gcov has it.
inline Count RecomputeTotals(FunctionProfile& function) {
  function.total = SelfCount(function);
  for (auto& [call, callee] : function.inlinees) AddTo(function.total, RecomputeTotals(callee));
  return function.total;
}

}  // namespace fdo

#endif  // FDO_MODEL_WALK_H_
