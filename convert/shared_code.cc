#include "convert/shared_code.h"

#include <algorithm>
#include <array>
#include <set>

#include "model/merge.h"
#include "model/scale.h"
#include "model/trim.h"
#include "model/walk.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

// More functions than this share that many times the counts, lest they drown all others.
constexpr Count kMostWholeCopies = 4;

// The names of all functions that have this code, the one in the debug info first.
std::vector<Name> NamesOf(const SampledFunction& function, const CountingPolicy& policy) {
  const Declaration by_symbol{.name = std::string(function.function.name)};
  const Declaration& own =
      function.source.scopes.empty() ? by_symbol : function.source.declaration();
  std::vector<Name> names = {TopLevelName(policy, own, function.function.name)};
  for (const std::string_view symbol : FoldedSymbols(function.function, own.name)) {
    names.emplace_back(TopLevelName(policy, {.name = std::string(symbol)}, symbol));
  }
  for (const std::string& name : function.source.folded) {
    names.emplace_back(TopLevelName(policy, {.name = name}, function.function.name));
  }
  return names;
}

FunctionProfile CopyForFolded(FunctionProfile function, Count copies, bool by_probe) {
  const Scale share{std::min(copies, kMostWholeCopies), copies};
  const auto shrink = [&](Count& count) {
    count = std::max(share(count), std::min<Count>(count, 1));
  };
  ForEachInstance({}, function, [&](Name, FunctionProfile& instance) {
    // The others may be laid out in other lines, where a 0 would hit code that ran.
    instance.body.EraseIf([&](const auto& at) { return !by_probe && at.second.count == 0; });
    shrink(instance.total);
    shrink(instance.head);
    for (auto& [location, counts] : instance.body) {
      shrink(counts.count);
      for (auto& [target, calls] : counts.call_targets) shrink(calls);
    }
  });
  return function;
}

bool IsRegionOrVersion(std::string_view name) {
  constexpr std::array<std::string_view, 10> kSuffixes = {
      ".omp_outlined", ".default", ".arch_", ".avx",    ".sse",
      ".ssse",         ".fma",     ".bmi",   ".popcnt", "._M"};
  // Rust spells "::" with two dots.
  if (name.find('.') == std::string_view::npos || name.find("..") != std::string_view::npos)
    return false;
  return std::ranges::any_of(kSuffixes, [&](std::string_view suffix) {
    return name.find(suffix) != std::string_view::npos;
  });
}

}  // namespace

void AddFoldedFunctions(std::span<const SampledBinary> sampled, Compiler::Family reader,
                        const CountingPolicy& policy, SourceProfile& profile) {
  const auto has_profile = [&](Name name) { return profile.functions.contains({name}); };
  SourceProfile copies;
  for (const SampledBinary& one : sampled) {
    for (const SampledFunction& function : one.code.functions()) {
      if (function.function.aliases.empty() && function.source.folded.empty()) continue;
      if (function.source.unit && function.source.unit->compiler.family != reader) continue;
      const std::vector<Name> names = NamesOf(function, policy);
      const auto kept = std::ranges::find_if(names, has_profile);
      std::set<Name> folded(names.begin(), names.end());
      std::erase_if(folded, [&](Name name) { return name.empty() || has_profile(name); });
      if (kept == names.end() || folded.empty()) continue;
      const FunctionProfile& counts = profile.functions.at({*kept});
      const FunctionProfile copy = CopyForFolded(counts, folded.size(), counts.checksum != 0);
      for (const Name name : folded) copies.functions.try_emplace({name}, copy);
    }
  }
  profile.functions.merge(copies.functions);
}

void OutlinePartlyInlinedFunctions(std::span<const SampledBinary> sampled, SourceProfile& profile) {
  std::set<Name> names;
  for (const SampledBinary& one : sampled) {
    for (const SampledFunction& part : one.code.functions()) {
      const std::string_view whole = WholeOfOutlinedPart(part.function.name);
      if (!whole.empty()) names.emplace(whole);
    }
  }
  OutlineInstances(profile, names);
}

void AddRegionsAndVersionsToTheirFunctions(SourceProfile& profile) {
  SourceProfile regions;
  for (const auto& [context, function] : profile.functions) {
    const std::string_view name = context.function;
    if (!context.callers.empty() || !IsRegionOrVersion(name)) continue;
    AddFunction(regions.functions[{name.substr(0, name.find('.'))}], function);
  }
  AddProfile(profile, regions);
}

}  // namespace fdo
