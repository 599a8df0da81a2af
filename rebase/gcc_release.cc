#include "rebase/gcc_release.h"

#include <algorithm>
#include <unordered_set>

#include "gcc/inlining.h"
#include "gcc/lines.h"
#include "gcc/names.h"
#include "model/walk.h"

namespace fdo {
namespace {

bool HasDiscriminators(const SourceProfile& profile) {
  bool found = false;
  ForEachInstance(profile, [&](Name, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) found |= location.discriminator != 0;
  });
  return found;
}

// The releases that need matching inlining have each inlined function at the top level as well.
// The others make such profiles themselves, and would count them twice.
void RemoveTopLevelOfInlined(const OutlineIndex& build, SourceProfile& profile) {
  std::unordered_set<Name> inlined;
  for (const auto& [context, function] : profile.functions) {
    for (const auto& [call, callee] : function.inlinees) {
      ForEachInstance(call.callee, callee, [&](Name name, const FunctionProfile& instance) {
        if (instance.total > 0) inlined.insert(name);
      });
    }
  }
  std::erase_if(profile.functions, [&](const auto& entry) {
    const Name name = entry.first.function;
    return inlined.contains(name) && !build.outline().HasSymbol(StemOf(name));
  });
}

}  // namespace

GccDialect DialectOfProfile(GcovVersion version, const SourceProfile& profile, Compiler builder) {
  if (version == GcovVersion::kLegacy) return LegacyDialect();
  const GccDialect dialect = DialectOfGcc(NearestReader(version, builder.major));
  const bool is_for_later_release =
      version == GcovVersion::k2 && dialect.one_count_a_line && HasDiscriminators(profile);
  return is_for_later_release ? DialectOfGcc(dialect.major + 1) : dialect;
}

KeyRules GccKeyRules(const GccChange& change) {
  const auto& [from, to] = change;
  return {.name = [to = to](const Declaration& declaration) { return GccName(to, declaration); },
          .keeps_spellings = from.version == to.version,
          .had_one_count_a_line = from.one_count_a_line,
          .has_one_count_a_line = from.one_count_a_line && to.one_count_a_line,
          .keeps_call_discriminators = to.keeps_call_discriminators,
          .totals_are_sums = true,
          .keeps_files = to.knows_files_and_times};
}

void RemoveStubs(const GccDialect& dialect, const OutlineIndex& build, SourceProfile& profile) {
  if (!dialect.unifies_inlined_constructors && !dialect.hides_call_discriminators) return;
  const auto is_stub = [&](const auto& entry) {
    if (!HasShapeOfStub(entry.second)) return false;
    if (entry.first.location.discriminator != 0) return true;
    // A real instance of a constructor has the unified name, and its stubs have the variants'.
    const std::vector<FunctionId> ids = build.Resolve(entry.first.callee, entry.second);
    if (ids.empty()) return true;
    const Name unified = build[ids[0]].origin_name;
    return !unified.empty() && unified != entry.first.callee;
  };
  ForEachInstance(profile,
                  [&](Name, FunctionProfile& function) { function.inlinees.EraseIf(is_stub); });
  for (auto& [context, function] : profile.functions) RecomputeTotals(function);
}

void FitToRelease(const GccChange& change, const OutlineIndex& build, int jobs,
                  SourceProfile& profile) {
  const GccDialect& from = change.from;
  const GccDialect& to = change.to;
  NameFacts names;
  for (const OutlinedFunction& function : build.outline().functions) {
    if (to.needs_matching_inlining) names.Learn(to, function.declaration());
  }
  const bool gains_top_levels = to.needs_matching_inlining && !from.needs_matching_inlining;
  const bool loses_top_levels = from.needs_matching_inlining && !to.needs_matching_inlining;
  if (!to.knows_files_and_times) {
    for (auto& [context, function] : profile.functions) function.timestamp = 0;
  }
  const LineMerger lines(to, {});
  ForEachFunction(profile, jobs, [&](Name name, FunctionProfile& function) {
    // The file has no entry counts of instances, which the passes below need.
    if (gains_top_levels || loses_top_levels) CountInlinedCalls(name, function);
    if (to.one_count_a_line && !from.one_count_a_line) lines.MergeLines(name, function);
  });
  if (to.one_instance_a_key && !from.one_instance_a_key) OutlineColderRivals(profile);
  if (loses_top_levels) RemoveTopLevelOfInlined(build, profile);
  if (gains_top_levels) {
    AddInstancesToTopLevel(names.ambiguous, jobs, profile);
    CompleteInstances(jobs, profile);
  }
  ForEachFunction(profile, jobs, [&](Name, FunctionProfile& function) {
    RecomputeTotals(function);
    if (gains_top_levels) function.head = std::max<Count>(function.head, 1);
    SpellInstances(to, names, function);
  });
}

}  // namespace fdo
