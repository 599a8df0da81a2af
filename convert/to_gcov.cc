#include "convert/to_gcov.h"

#include <algorithm>

#include "addr2line.h"
#include "base/error.h"
#include "gcc/inlining.h"
#include "gcc/lines.h"
#include "gcc/names.h"
#include "gcc/statement_counts.h"
#include "model/walk.h"

namespace fdo {
namespace {

double SumOfTotals(const SourceProfile& profile) {
  double sum = 0;
  for (const auto& [context, function] : profile.functions)
    sum += static_cast<double>(function.total);
  return sum;
}

void DropRareFunctions(double least_total, SourceProfile& profile) {
  std::erase_if(profile.functions, [&](const auto& entry) {
    return static_cast<double>(entry.second.total) <= least_total;
  });
  if (!profile.functions.empty()) return;
  Fail("--sample_threshold_frac leaves no function in the profile; lower it");
}

// Samples seldom catch the entry to a long loop, and GCC takes a function with no entries to be
// cold. A release that scales the body also needs room to round the loop's count.
void RaiseHead(const GccDialect& dialect, FunctionProfile& function) {
  constexpr Count kIterationsOfLongLoop = 1000;
  constexpr Count kHeadWithRoom = 100;
  function.head = std::max<Count>(function.head, 1);
  if (!dialect.scales_body_to_head || function.head >= kHeadWithRoom) return;
  ForEachInstance({}, function, [&](const std::string&, const FunctionProfile& instance) {
    for (const auto& [location, counts] : instance.body) {
      function.head =
          std::max(function.head, std::min(counts.count / kIterationsOfLongLoop, kHeadWithRoom));
    }
  });
}

// Reads the debug info again, as nothing else needs file names.
Modules FindModuleGroups(std::span<const SampledBinary> sampled, const SourceProfile& profile,
                         const GcovOptions& options, Diagnostics& diagnostics) {
  Modules modules;
  std::map<std::string, std::string> files;
  for (const SampledBinary& one : sampled) {
    Modules recorded = ReadRecordedModules(*one.binary);
    if (recorded.empty()) continue;
    modules.merge(recorded);
    for (const SampledFunction& function :
         Addr2line(*one.binary, one.symbols, one.samples.Addresses(),
                   {.with_files = true, .jobs = options.jobs}, diagnostics)) {
      for (const Scope& scope : function.source.scopes) {
        files.emplace(GccName(LegacyDialect(), *scope.declaration), scope.declaration->file);
      }
    }
  }
  if (modules.empty()) return {};
  return GroupModules(std::move(modules), profile, files, options.modules);
}

SourceProfile CreateLegacyProfile(std::span<const SampledBinary> sampled,
                                  const CountingPolicy& policy, const GcovOptions& options,
                                  Diagnostics& diagnostics) {
  SourceProfile profile = CreateLineProfile(sampled, policy, options.jobs, diagnostics);
  profile.modules = FindModuleGroups(sampled, profile, options, diagnostics);
  const auto all = SumOfTotals(profile);
  DropRareFunctions(all * options.least_function_share.value_or(0), profile);
  return profile;
}

SourceProfile CreateProfileForRelease(std::span<SampledBinary> sampled, const GccDialect& dialect,
                                      const CountingPolicy& policy, const GcovOptions& options,
                                      Diagnostics& diagnostics) {
  std::vector<LoopLine> loop_lines;
  NameFacts names;
  for (SampledBinary& one : sampled) {
    const auto found = CountStatements(one.code, options.jobs, one.counts);
    loop_lines.insert(loop_lines.end(), found.begin(), found.end());
    if (dialect.needs_matching_inlining) names.Learn(dialect, one.code);
  }
  diagnostics.EndPhase("count statements");
  SourceProfile profile = CreateLineProfile(sampled, policy, options.jobs, diagnostics);
  const auto all = SumOfTotals(profile);

  const LineMerger lines(dialect, loop_lines);
  ForEachFunction(profile, options.jobs, [&](const std::string& name, FunctionProfile& function) {
    if (dialect.one_count_a_line) lines.CountEntriesOfLoops(name, function);
    CountInlinedCalls(name, function);
    if (dialect.one_count_a_line) lines.MergeLines(name, function);
  });
  RejoinParts(profile);
  if (dialect.one_instance_a_key) OutlineColderRivals(profile);
  if (dialect.needs_matching_inlining && options.fit_inlining) {
    AddInstancesToTopLevel(names.ambiguous, options.jobs, profile);
    CompleteInstances(options.jobs, profile);
  }
  ForEachFunction(profile, options.jobs, [&](const std::string&, FunctionProfile& function) {
    RecomputeTotals(function);
    RaiseHead(dialect, function);
    SpellInstances(dialect, names, function);
  });
  DropRareFunctions(all * options.least_function_share.value_or(dialect.least_function_share),
                    profile);
  return profile;
}

}  // namespace

GccProfile CreateGccProfile(std::span<SampledBinary> sampled, const GcovOptions& options,
                            Diagnostics& diagnostics) {
  const std::map<Compiler, Count> compilers = SampledCompilers(sampled);
  GccProfile result{
      ChooseDialect(options.request, compilers, sampled[0].binary->path(), diagnostics)};
  const CountingPolicy policy = GccCountingPolicy(result.dialect, compilers);
  result.profile =
      result.dialect.version == GcovVersion::kLegacy
          ? CreateLegacyProfile(sampled, policy, options, diagnostics)
          : CreateProfileForRelease(sampled, result.dialect, policy, options, diagnostics);
  diagnostics.EndPhase("fit the profile to GCC");
  return result;
}

}  // namespace fdo
