#include "model/merge.h"

#include "model/summary.h"
#include "model/walk.h"

namespace fdo {
namespace {

// Calls `add(into[key], value)` for each entry of `from`. Runs of one program have nearly the same
// keys, so the entry after the last match is tried before a search.
template <class Map, class Add>
void AddEntries(Map& into, const Map& from, Add add) {
  auto next = into.begin();
  for (const auto& [key, value] : from) {
    if (next == into.end() || next->first != key) next = into.try_emplace(next, key);
    add(next->second, value);
    ++next;
  }
}

void AddToSourceFunctions(const std::string& name, const FunctionProfile& function,
                          SourceProfile& flat) {
  AddOwnCounts(flat.functions[{name}], function);
  for (const auto& [call, callee] : function.inlinees) {
    if ((callee.attributes & kDuplicatedIntoBase) == 0) {
      AddToSourceFunctions(call.callee, callee, flat);
    }
  }
}

}  // namespace

void AddOwnCounts(FunctionProfile& into, const FunctionProfile& from, Count weight) {
  const auto add = [weight](Count& sum, Count count) {
    AddTo(sum, SaturatingMultiply(count, weight));
  };
  add(into.total, from.total);
  add(into.head, from.head);
  if (into.checksum == 0) into.checksum = from.checksum;
  into.attributes |= from.attributes;
  into.timestamp = EarlierTimestamp(into.timestamp, from.timestamp);
  AddEntries(into.body, from.body, [&](LocationCounts& sum, const LocationCounts& counts) {
    add(sum.count, counts.count);
    AddEntries(sum.call_targets, counts.call_targets, add);
  });
}

void AddFunction(FunctionProfile& into, const FunctionProfile& from, Count weight) {
  AddOwnCounts(into, from, weight);
  AddEntries(into.inlinees, from.inlinees,
             [&](FunctionProfile& sum, const FunctionProfile& callee) {
               AddFunction(sum, callee, weight);
             });
}

void AddProfile(SourceProfile& into, const SourceProfile& from, Count weight) {
  AddEntries(into.functions, from.functions,
             [&](FunctionProfile& sum, const FunctionProfile& function) {
               AddFunction(sum, function, weight);
             });
  if (into.symbol_list != from.symbol_list) {
    into.symbol_list.insert(from.symbol_list.begin(), from.symbol_list.end());
  }
  for (const auto& [name, module] : from.modules) into.modules[name].Add(module);
}

SourceProfile WithoutContexts(const SourceProfile& profile) {
  SourceProfile flat{.traits = profile.traits, .symbol_list = profile.symbol_list};
  flat.traits.context_sensitive = false;
  for (const auto& [context, function] : profile.functions) {
    AddFunction(flat.functions[{context.function}], function);
  }
  return flat;
}

SourceProfile BySourceFunction(const SourceProfile& profile) {
  SourceProfile flat{.traits = profile.traits};
  flat.traits.context_sensitive = flat.traits.pre_inlined = false;
  for (const auto& [context, function] : profile.functions) {
    AddToSourceFunctions(context.function, function, flat);
  }
  for (auto& [context, function] : flat.functions) RecomputeTotals(function);
  return flat;
}

}  // namespace fdo
