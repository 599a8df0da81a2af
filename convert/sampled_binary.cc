#include "convert/sampled_binary.h"

#include <algorithm>

#include "base/error.h"
#include "code/plain_estimate.h"
#include "profile.h"
#include "samples/no_samples.h"

namespace fdo {
namespace {

// Interrupts and signals break a few ranges in any recording.
constexpr double kSuspectImpossibleShare = 0.1;
constexpr double kFatalImpossibleShare = 0.5;
constexpr double kLargeShareWithoutSource = 0.3;

// Of the ranges or plain samples. The linker's stubs have no source, and need no profile.
Count CountInStubs(const SampledBinary& sampled) {
  Count sum = 0;
  for (const ElfSection& section : sampled.binary->elf().sections()) {
    if (!section.name.starts_with(".plt") && section.name != ".iplt") continue;
    for (const RangeCount& range : sampled.samples.ranges) {
      if (section.addresses.Contains(range.first)) AddTo(sum, range.count);
    }
    for (const HitCount& hit : sampled.samples.hits) {
      if (section.addresses.Contains(hit.address)) AddTo(sum, hit.count);
    }
  }
  return sum;
}

Count CountOfAll(const SampledBinary& sampled) {
  return SaturatingAdd(sampled.counts.used,
                       SaturatingAdd(sampled.counts.impossible, CountOutsideFunctions(sampled)));
}

double Share(Count part, Count all) {
  return all == 0 ? 0 : static_cast<double>(part) / static_cast<double>(all);
}

void ReportImpossibleRanges(const SampledBinary& sampled, const ReadOptions& options,
                            Diagnostics& diagnostics) {
  const ExecutionCounts& counts = sampled.counts;
  const std::string& path = sampled.binary->path();
  const Count all = CountOfAll(sampled);
  if (Share(counts.impossible, all) > kSuspectImpossibleShare) {
    const std::string problem =
        StrCat(path, ": ", Percent(counts.impossible, all),
               " of the recorded ranges cannot run in this code, so it is probably not the build "
               "that was recorded; name that build, or record again");
    if (Share(counts.impossible, all) > kFatalImpossibleShare && !options.ignore_build_id) {
      Fail(problem, " (--ignore_build_id converts what fits)");
    }
    diagnostics.Warn(problem);
  } else if (counts.impossible != 0) {
    diagnostics.Note(path, ": dropped ", Plural(counts.impossible, "impossible range"), " (",
                     Percent(counts.impossible, all), ')');
  }
}

void ReportMissingSource(const SampledBinary& sampled, Diagnostics& diagnostics) {
  const std::string& path = sampled.binary->path();
  const Count without_source = CountOutsideFunctions(sampled);
  const Count all = CountOfAll(sampled);
  const char* what = sampled.samples.has_branches() ? "ranges" : "samples";
  if (Share(without_source, all) > kLargeShareWithoutSource) {
    diagnostics.Warn(path, ": ", Percent(without_source, all), " of its ", what,
                     " are in code with no debug info; build all of it with -g");
  } else if (Share(without_source, all) >= 0.0005) {
    diagnostics.Note(path, ": dropped ", Percent(without_source, all), " of its ", what,
                     ", which have no debug info");
  }
}

std::string PathsOf(std::span<const SampledBinary> sampled) {
  std::vector<std::string> paths;
  for (const SampledBinary& one : sampled) paths.push_back(one.binary->path());
  return Join(paths, ", ");
}

}  // namespace

Count CountOutsideFunctions(const SampledBinary& sampled) {
  return sampled.counts.without_source -
         std::min(sampled.counts.without_source, CountInStubs(sampled));
}

SampledBinary CountSamples(const Binary& binary, SampleCounts samples, const ReadOptions& options,
                           const FunctionFinder& find, Diagnostics& diagnostics) {
  SampledBinary sampled{&binary, SymbolMap(binary), std::move(samples)};
  diagnostics.EndPhase("read the symbols");
  sampled.code = SampledCode(find(sampled), binary.elf(), sampled.symbols, options.jobs);
  diagnostics.EndPhase("disassemble");
  sampled.counts = sampled.samples.has_branches()
                       ? CountExecutions(sampled.samples, sampled.code, options.jobs)
                       : EstimateExecutions(sampled.samples, sampled.code);
  diagnostics.EndPhase("count instructions");
  ReportImpossibleRanges(sampled, options, diagnostics);
  return sampled;
}

std::vector<SampledBinary> SymbolizeSamples(std::span<const Binary> binaries,
                                            std::vector<SampleCounts> samples,
                                            const ReadOptions& options, Diagnostics& diagnostics,
                                            const FunctionFinder& find) {
  std::vector<SampledBinary> sampled;
  for (size_t i = 0; i < binaries.size(); ++i) {
    if (samples[i].empty()) continue;
    sampled.push_back(CountSamples(binaries[i], std::move(samples[i]), options, find, diagnostics));
    ReportMissingSource(sampled.back(), diagnostics);
  }
  if (std::ranges::all_of(sampled,
                          [](const SampledBinary& one) { return one.code.functions().empty(); })) {
    Fail(PathsOf(sampled),
         ": none of the sampled code has debug info; build all of it with -g, and with LTO pass "
         "-g when linking too");
  }
  return sampled;
}

std::map<size_t, Moment> FirstRunsOfFunctions(const SampledBinary& sampled) {
  std::map<size_t, Moment> first;
  for (const auto& [address, moment] : sampled.first_runs) {
    const SampledFunction* function = sampled.code.Find(address);
    if (function == nullptr) continue;
    Moment& known = first.try_emplace(sampled.code.IndexOf(*function), moment).first->second;
    known = std::min(known, moment);
  }
  return first;
}

std::map<Compiler, Count> SampledCompilers(std::span<const SampledBinary> sampled) {
  std::map<Compiler, Count> compilers;
  for (const SampledBinary& one : sampled) {
    for (const SampledFunction& function : one.code.functions()) {
      AddTo(compilers[function.source.unit->compiler],
            one.counts.functions[one.code.IndexOf(function)].Executed());
    }
  }
  return compilers;
}

SourceProfile CreateLineProfile(std::span<const SampledBinary> sampled,
                                const CountingPolicy& policy, int jobs, Diagnostics& diagnostics) {
  SourceProfile profile;
  for (const SampledBinary& one : sampled) {
    AddToProfile(one.code, one.symbols, one.counts, policy, jobs, profile);
  }
  if (std::ranges::all_of(profile.functions,
                          [](const auto& function) { return function.second.total == 0; })) {
    FailWithoutSamples(
        PathsOf(sampled),
        ": no sample gives a count to a source line; record a longer run, or if the branch "
        "stacks are one entry deep, convert with --use_lbr=false");
  }
  diagnostics.EndPhase("build the profile");
  return profile;
}

std::set<std::string> ListFunctionNames(std::span<const SampledBinary> sampled,
                                        const CountingPolicy& policy) {
  std::set<std::string> names;
  for (const SampledBinary& one : sampled) {
    for (const Function& function : one.symbols.functions()) {
      names.insert(policy.name({.name = std::string(function.name)}, /*inlined=*/false));
      for (const std::string_view alias : function.aliases) {
        names.insert(policy.name({.name = std::string(alias)}, /*inlined=*/false));
      }
    }
  }
  names.erase("");
  return names;
}

}  // namespace fdo
