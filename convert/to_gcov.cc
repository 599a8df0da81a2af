#include "convert/to_gcov.h"

#include <algorithm>
#include <unordered_set>

#include "addr2line.h"
#include "base/parallel.h"
#include "convert/shared_code.h"
#include "convert/to_graphs.h"
#include "gcc/fit.h"
#include "gcc/inlining.h"
#include "gcc/lines.h"
#include "gcc/source_files.h"
#include "gcc/statement_counts.h"
#include "gcc/unseen_runs.h"
#include "model/trim.h"
#include "sample_reader.h"

namespace fdo {
namespace {

// GCC only ranks the times, so the functions of one sample get times that follow each other.
void SetTimestamps(std::span<const SampledBinary> sampled, const CountingPolicy& policy,
                   SourceProfile& profile) {
  std::vector<std::pair<Moment, Name>> order;
  for (const SampledBinary& one : sampled) {
    for (const auto& [index, moment] : FirstRunsOfFunctions(one)) {
      const Declaration& function = one.code.functions()[index].source.declaration();
      order.emplace_back(moment, policy.name(function, /*inlined=*/false));
    }
  }
  std::ranges::sort(order);
  uint64_t last = 0;
  for (const auto& [moment, name] : order) {
    const auto function = profile.functions.find({name});
    if (function == profile.functions.end() || function->second.timestamp != 0) continue;
    function->second.timestamp = last = std::max(moment.time, last + 1);
  }
}

// These releases mangle an inlined function's name when they look for its counts, but under LTO
// they have freed the types by then. Any profile of a function that holds such code can set that
// off.
void WarnOfLtoCrash(std::span<const SampledBinary> sampled, const GccDialect& dialect,
                    Diagnostics& diagnostics) {
  constexpr uint32_t kFirstWithoutCrash = 15;
  if (dialect.version == GcovVersion::kLegacy || dialect.major >= kFirstWithoutCrash) return;
  for (const SampledBinary& one : sampled) {
    if (HasGraphs(*one.binary) ||
        std::ranges::none_of(one.code.functions(), [](const SampledFunction& function) {
          return function.source.unit->is_gcc_lto_of_cpp;
        })) {
      continue;
    }
    diagnostics.Warn(one.binary->path(), ": is C++ built with -flto, and GCC ", dialect.major,
                     " can crash on that with -fauto-profile (\"during GIMPLE pass: einline\"); if "
                     "it does, add -fno-lto for that file, or use GCC ",
                     kFirstWithoutCrash, " or later");
  }
}

// Reads the debug info again, as nothing else needs file names.
Modules FindModuleGroups(std::span<const SampledBinary> sampled, const SourceProfile& profile,
                         const ModuleGroupOptions& options, int jobs, Diagnostics& diagnostics) {
  Modules modules;
  std::map<std::string, std::string> files;
  for (const SampledBinary& one : sampled) {
    Modules recorded = ReadRecordedModules(*one.binary);
    if (recorded.empty()) continue;
    modules.merge(recorded);
    for (const SampledFunction& function :
         Addr2line(*one.binary, one.symbols, one.samples.Addresses(),
                   {.with_files = true, .jobs = jobs}, diagnostics)) {
      for (const Scope& scope : function.source.scopes) {
        files.emplace(GccName(LegacyDialect(), *scope.declaration), scope.declaration->file);
      }
    }
  }
  if (modules.empty()) return {};
  return GroupModules(std::move(modules), profile, files, options);
}

std::vector<const Declaration*> ListDeclarations(std::span<const SampledBinary> sampled) {
  std::unordered_set<const SourceUnit*> units;
  std::vector<const Declaration*> declarations;
  for (const SampledBinary& one : sampled) {
    for (const SampledFunction& function : one.code.functions()) {
      if (!units.insert(function.source.unit.get()).second) continue;
      for (const Declaration& each : function.source.unit->declarations)
        declarations.push_back(&each);
    }
  }
  return declarations;
}

SourceProfile CreateProfileForRelease(std::span<SampledBinary> sampled, const GccDialect& dialect,
                                      const GcovOptions& options, int jobs, GccFit& fit,
                                      Diagnostics& diagnostics) {
  CountingPolicy policy = GccCountingPolicy(dialect);
  const double least_share = options.least_function_share.value_or(dialect.least_function_share);
  if (dialect.version == GcovVersion::kLegacy) {
    SourceProfile profile = CreateLineProfile(sampled, policy, jobs, diagnostics);
    profile.modules = FindModuleGroups(sampled, profile, options.modules, jobs, diagnostics);
    DropRareFunctions(ShareOfAll(least_share, profile), profile, fit);
    return profile;
  }
  std::vector<LoopLine> loop_lines;
  SourceFiles files;
  for (SampledBinary& one : sampled) {
    std::vector<std::vector<LoopLine>> found(one.code.functions().size());
    const std::unordered_set<ElfAddress> unseen_entries = FindUnseenEntries(one.code, one.counts);
    ParallelFor(jobs, found.size(), [&](size_t i, int) {
      const SampledFunction& function = one.code.functions()[i];
      FunctionCounts& counts = one.counts.functions[i];
      if (counts.instructions.empty()) return;
      const FlowGraph graph(function, counts.branches);
      AddUnseenRuns(function, graph, unseen_entries, counts);
      found[i] = CountStatements(function, graph, counts);
    });
    for (const auto& some : found) loop_lines.insert(loop_lines.end(), some.begin(), some.end());
    if (dialect.knows_files_and_times) files.Learn(one.code);
  }
  if (dialect.knows_files_and_times) {
    policy.name = [&](const Declaration& function, bool) {
      return files.DistinctName(GccName(dialect, function), function.file);
    };
  }
  diagnostics.EndPhase("count statements");
  SourceProfile profile = CreateLineProfile(sampled, policy, jobs, diagnostics);
  const Count least = ShareOfAll(least_share, profile);
  LearnNames(dialect, ListDeclarations(sampled), fit);
  CountCallsAndLines(dialect, loop_lines, fit.ambiguous, jobs, profile);
  AddFoldedFunctions(sampled, Compiler::Family::kGcc, policy, profile);
  RejoinParts(profile);
  fit.repeats = options.fit_inlining;
  Rekey(dialect, dialect, jobs, profile, fit);
  DropRareFunctions(least, profile, fit);
  if (dialect.knows_files_and_times) {
    AddCalledFunctions(profile);
    SetTimestamps(sampled, policy, profile);
    files.Attach(profile);
  }
  return profile;
}

// For version 3 and for fdo_cc, this takes in when each function first ran. For the former, it also
// takes the unsampled functions that have a sampled one's name.
std::vector<SampledBinary> ReadSamplesForGcc(std::span<const Binary> binaries,
                                             const ReadOptions& read, const GccRequest& request,
                                             Diagnostics& diagnostics) {
  const bool may_be_version3 = std::ranges::any_of(binaries, [&](const Binary& binary) {
    return MayChooseVersion3(request, binary.SectionBytes(".comment"));
  });
  const auto find = [&](const SampledBinary& one) {
    std::vector<ElfAddress> addresses = one.samples.Addresses();
    if (may_be_version3) {
      const std::vector<ElfAddress> entries = EntriesOfNamesakes(one.symbols, addresses);
      const auto added = addresses.insert(addresses.end(), entries.begin(), entries.end());
      std::inplace_merge(addresses.begin(), added, addresses.end());
    }
    return Addr2line(*one.binary, one.symbols, addresses,
                     {.with_files = HasGraphs(*one.binary), .jobs = read.jobs}, diagnostics);
  };
  FirstRunLog log;
  const bool needs_first_runs = may_be_version3 || std::ranges::any_of(binaries, HasGraphs);
  const CounterFactory counter = needs_first_runs ? log.factory() : MakeFlatCounter;
  std::vector<SampledBinary> sampled = SymbolizeSamples(
      binaries, ReadSamples(binaries, read, diagnostics, counter), read, diagnostics, find);
  for (SampledBinary& one : sampled) one.first_runs = log.Take(one.binary - binaries.data());
  return sampled;
}

}  // namespace

GccProfile ConvertToGcov(std::span<const Binary> binaries, const ReadOptions& read,
                         const GcovOptions& options, Diagnostics& diagnostics) {
  std::vector<SampledBinary> sampled =
      ReadSamplesForGcc(binaries, read, options.request, diagnostics);
  const GccDialect dialect = ChooseDialect(options.request, SampledCompilers(sampled),
                                           sampled[0].binary->path(), diagnostics);
  WarnOfLtoCrash(sampled, dialect, diagnostics);
  SourceEncoding encoding{.gcov = dialect.version,
                          .from_plain_samples = !sampled[0].samples.has_branches(),
                          .gcov_jobs = read.jobs};
  // This comes first, as counting statements changes the counts of instructions.
  GraphProfile graphs = CountGccGraphs(sampled, read.jobs, diagnostics);
  SourceProfile profile =
      CreateProfileForRelease(sampled, dialect, options, read.jobs, encoding.fit, diagnostics);
  profile.graphs = std::move(graphs);
  diagnostics.EndPhase("key the profile for GCC");
  return {dialect, std::move(encoding), std::move(profile), std::move(sampled)};
}

}  // namespace fdo
