#include "model/merge.h"

#include "model/summary.h"
#include "model/walk.h"

namespace fdo {
namespace {

void AddToSourceFunctions(Name name, const FunctionProfile& function, SourceProfile& flat) {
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
  into.body.Merge(from.body, [&](LocationCounts& sum, const LocationCounts& counts) {
    add(sum.count, counts.count);
    if (!counts.call_targets.empty()) sum.call_targets.Merge(counts.call_targets, add);
  });
}

void AddFunction(FunctionProfile& into, const FunctionProfile& from, Count weight) {
  AddOwnCounts(into, from, weight);
  into.inlinees.Merge(from.inlinees, [&](FunctionProfile& sum, const FunctionProfile& callee) {
    AddFunction(sum, callee, weight);
  });
}

void MoveOrAdd(FunctionProfile& into, FunctionProfile& from) {
  if (into == FunctionProfile()) {
    into = std::move(from);
  } else {
    AddFunction(into, from);
  }
}

void AddProfile(SourceProfile& into, const SourceProfile& from, Count weight) {
  into.graphs.Add(from.graphs, weight);
  for (const auto& [context, function] : from.functions) {
    AddFunction(into.functions[context], function, weight);
  }
  if (into.symbol_list != from.symbol_list) {
    into.symbol_list.insert(from.symbol_list.begin(), from.symbol_list.end());
  }
  for (const auto& [name, module] : from.modules) into.modules[name].Add(module);
}

SourceProfile WithoutContexts(const SourceProfile& profile) {
  SourceProfile flat{
      .traits = profile.traits, .symbol_list = profile.symbol_list, .graphs = profile.graphs};
  flat.traits.context_sensitive = false;
  for (const auto& [context, function] : profile.functions) {
    AddFunction(flat.functions[{context.function}], function);
  }
  return flat;
}

void JoinFunctionsWithoutFile(SourceProfile& profile) {
  auto& functions = profile.functions;
  for (auto first = functions.begin(); first != functions.end();) {
    const auto end = std::find_if(first, functions.end(), [&](const auto& entry) {
      return entry.first.function != first->first.function;
    });
    if (first->first.file.empty() && std::distance(first, end) == 2) {
      AddFunction(std::next(first)->second, first->second);
      functions.erase(first);
    }
    first = end;
  }
}

void DropFiles(SourceProfile& profile) {
  auto& functions = profile.functions;
  for (auto entry = functions.begin(); entry != functions.end();) {
    if (entry->first.file.empty()) {
      ++entry;
    } else {
      MoveOrAdd(functions[{entry->first.function}], entry->second);
      entry = functions.erase(entry);
    }
  }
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
