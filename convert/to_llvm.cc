#include "convert/to_llvm.h"

#include <algorithm>

#include "addr2line.h"
#include "base/error.h"
#include "base/line_reader.h"
#include "context/probe_counts.h"
#include "context/unwinder.h"
#include "convert/llvm_contexts.h"
#include "convert/probe_coverage.h"
#include "convert/shared_code.h"
#include "convert/to_graphs.h"
#include "model/labels.h"
#include "model/walk.h"
#include "sample_reader.h"

namespace fdo {
namespace {

// Whether the profile is keyed by probes. One profile cannot mix them with lines.
bool UsesProbes(std::span<const Binary> binaries, const ContextSamples& samples,
                const LlvmProfileOptions& options) {
  const Binary* with = nullptr;
  const Binary* without = nullptr;
  for (size_t i = 0; i < binaries.size() && options.use_probes; ++i) {
    if (samples.counts[i].empty()) continue;
    (FindProbeSections(binaries[i]).probes.empty() ? without : with) = &binaries[i];
  }
  if (with != nullptr && without != nullptr) {
    Fail(with->path(), " has pseudo probes but ", without->path(),
         " has none; convert them apart, or take lines from both with --use_dwarf_correlation");
  }
  if (with != nullptr && !samples.named.empty()) {
    Fail(with->path(), ": has pseudo probes, but the contexts of ", options.unsymbolized_paths[0],
         " are source lines; add --use_dwarf_correlation");
  }
  return with != nullptr;
}

// Those of the counts, and of the calls in their contexts.
std::vector<ElfAddress> AddressesOf(const SampleCounts& counts, const ContextSamples& samples) {
  std::vector<ElfAddress> addresses = counts.Addresses();
  if (samples.tree.size() == 1) return addresses;
  std::vector<bool> seen(samples.tree.size());
  const auto add_calls = [&](ContextId context) {
    for (; context != kRootContext && !seen[context]; context = samples.tree.parent(context)) {
      seen[context] = true;
      addresses.push_back(samples.tree.call(context));
    }
  };
  for (const RangeCount& range : counts.ranges) add_calls(range.context);
  for (const BranchCount& branch : counts.branches) add_calls(branch.context);
  std::ranges::sort(addresses);
  return addresses;
}

struct Wanted {
  bool source = true;
  bool every_function = false;
};

// Takes the counts out of `samples`.
std::vector<SampledBinary> Symbolize(std::span<const Binary> binaries, ContextSamples& samples,
                                     Wanted wanted, const ReadOptions& read,
                                     Diagnostics& diagnostics) {
  const auto find = [&](const SampledBinary& one) {
    std::vector<ElfAddress> addresses = AddressesOf(one.samples, samples);
    if (wanted.every_function) {
      for (const Function& function : one.symbols.functions()) addresses.push_back(function.entry);
      std::ranges::sort(addresses);
    }
    if (wanted.source) {
      return Addr2line(*one.binary, one.symbols, addresses, {.jobs = read.jobs}, diagnostics);
    }
    std::vector<SampledFunction> functions;
    for (const Function* hot : one.symbols.HotFunctions(addresses)) functions.push_back({*hot});
    if (functions.empty() && one.symbols.functions().empty()) {
      Fail(one.binary->path(),
           ": has no symbols; name the unstripped binary or its debug file with --debug_binary");
    }
    return functions;
  };
  std::vector<SampledBinary> sampled =
      SymbolizeSamples(binaries, std::move(samples.counts), read, diagnostics, find);
  for (size_t i = 0; i < sampled.size() && wanted.every_function; ++i) {
    for (const SampledFunction& function : sampled[i].code.functions()) {
      FunctionCounts& counts = sampled[i].counts.functions[sampled[i].code.IndexOf(function)];
      counts.instructions.resize(function.instructions.size());
    }
  }
  return sampled;
}

bool IsFlowSensitive(std::span<const SampledBinary> sampled, const LlvmProfileOptions& options) {
  return options.flow_sensitive.value_or(std::ranges::any_of(sampled, [](const SampledBinary& one) {
    return one.symbols.has_flow_sensitive_discriminators();
  }));
}

void WarnIfBuiltByGcc(std::span<const SampledBinary> sampled, Diagnostics& diagnostics) {
  const std::map<Compiler, Count> compilers = SampledCompilers(sampled);
  const auto most = std::ranges::max_element(compilers, {}, [](const auto& c) { return c.second; });
  if (most->first.family != Compiler::Family::kGcc) return;
  diagnostics.Warn(sampled[0].binary->path(),
                   ": GCC built most of the sampled code, and clang will match only part of its "
                   "profile; use create_gcov for GCC, or record a clang build");
}

SourceProfile CreateFlatProfile(std::span<const SampledBinary> sampled, bool by_probe,
                                const CountingPolicy& policy, const LlvmProfileOptions& options,
                                Diagnostics& diagnostics) {
  SourceProfile profile;
  if (!by_probe) profile = CreateLineProfile(sampled, policy, options.read.jobs, diagnostics);
  for (size_t i = 0; i < sampled.size() && by_probe; ++i) {
    const PseudoProbes probes(*sampled[i].binary, sampled[i].code.Extent());
    ReportProbes(sampled[i], probes, diagnostics);
    AddProbeCounts(sampled[i].code, probes, sampled[i].counts, profile);
    diagnostics.EndPhase("count probes");
  }
  OutlinePartlyInlinedFunctions(sampled, profile);
  if (options.totals_are_sums) {
    for (auto& [context, function] : profile.functions) RecomputeTotals(function);
  }
  if (options.trim_cold) {
    const Count cold = options.thresholds.Cold(Summarize(profile));
    std::erase_if(profile.functions, [&](const auto& entry) { return entry.second.total < cold; });
  }
  return profile;
}

void CheckOneBinary(std::span<const Binary> binaries) {
  if (binaries.size() > 1) {
    Fail("the unsymbolized form holds the counts of one binary; name just one with --binary");
  }
}

}  // namespace

ContextSamples ReadContextSamples(std::span<const Binary> binaries,
                                  const LlvmProfileOptions& options, Diagnostics& diagnostics) {
  const ContextOptions& contexts = options.contexts;
  ContextSamples samples{ContextTree(contexts.longest_recursion)};
  std::string flat_path;
  for (const std::string& path : options.unsymbolized_paths) {
    CheckOneBinary(binaries);
    const MappedFile file(path);
    AddUnsymbolized(file.bytes(), file.path(), binaries[0].elf(), options.address_base, samples);
    WarnIfLastNumberIsOpen(file.bytes(), file.path(), diagnostics);
    if (!LooksLikeUnsymbolizedContexts(file.bytes())) flat_path = file.path();
  }
  if (!flat_path.empty() && !samples.named.empty() && options.use_call_chains) {
    Fail(flat_path,
         ": has no calling contexts, but other inputs have; convert them apart, or drop the "
         "contexts with --ignore_stack_samples");
  }
  if (!options.unsymbolized_paths.empty()) {
    diagnostics.Note("read ", Plural(options.unsymbolized_paths.size(), "unsymbolized profile"));
    samples.has_contexts &= options.use_call_chains;
  } else if (options.use_call_chains && options.read.use_branches != false) {
    Unwinding unwinding(samples.tree, contexts.longest_recursion,
                        std::min(contexts.callers, contexts.unwound_callers));
    samples.counts = ReadSamples(binaries, options.read, diagnostics, unwinding.factory());
    samples.has_contexts = unwinding.found_contexts();
    unwinding.Report(diagnostics);
  } else {
    samples.counts = ReadSamples(binaries, options.read, diagnostics);
  }
  return samples;
}

std::vector<SampledBinary> DisassembleSamples(std::span<const Binary> binaries,
                                              ContextSamples samples, const ReadOptions& options,
                                              Diagnostics& diagnostics) {
  return Symbolize(binaries, samples, {.source = false}, options, diagnostics);
}

SourceProfile CreateLlvmProfile(std::span<const Binary> binaries, ContextSamples samples,
                                const LlvmProfileOptions& options, Diagnostics& diagnostics) {
  const bool by_probe = UsesProbes(binaries, samples, options);
  const Wanted wanted{!by_probe, options.list_unsampled_functions && !samples.has_contexts};
  const std::vector<SampledBinary> sampled =
      Symbolize(binaries, samples, wanted, options.read, diagnostics);
  if (!by_probe) WarnIfBuiltByGcc(sampled, diagnostics);
  const bool flow_sensitive = IsFlowSensitive(sampled, options);
  const CountingPolicy policy = LlvmCountingPolicy(options.flow_sensitive);

  SourceProfile profile;
  if (samples.has_contexts) {
    profile = CreateContextProfile(sampled, samples, by_probe, policy, options, diagnostics);
  } else {
    profile = CreateFlatProfile(sampled, by_probe, policy, options, diagnostics);
  }
  AddFoldedFunctions(sampled, Compiler::Family::kClang, policy, profile);
  AddRegionsAndVersionsToTheirFunctions(profile);
  std::erase_if(profile.functions, [&](const auto& entry) {
    return policy.name({.name = entry.first.function}, /*inlined=*/false).empty();
  });
  if (std::ranges::all_of(profile.functions,
                          [](const auto& one) { return one.second.total == 0; })) {
    Fail(sampled[0].binary->path(), ": no counts are left for a profile; record a longer run",
         options.trim_cold ? ", or leave out --trim_cold_profile" : "");
  }
  profile.graphs = CountClangGraphs(sampled, options.read.jobs);
  profile.traits.probe_based = by_probe;
  profile.traits.flow_sensitive = flow_sensitive;
  if (options.list_symbols) profile.symbol_list = ListFunctionNames(sampled, policy);
  return profile;
}

std::string CreateUnsymbolizedProfile(std::span<const Binary> binaries, ContextSamples samples,
                                      const LlvmProfileOptions& options, Diagnostics& diagnostics) {
  CheckOneBinary(binaries);
  const ElfAddress base = BaseAddress(binaries[0].elf(), options.address_base);
  const bool has_names = samples.has_contexts && !UsesProbes(binaries, samples, options);
  std::vector<SampledBinary> sampled =
      Symbolize(binaries, samples, {.source = has_names}, options.read, diagnostics);
  SampledBinary& one = sampled[0];
  if (!one.samples.has_branches()) {
    Fail("the unsymbolized form has no place for plain samples; save them with sample_merger");
  }
  if (!samples.has_contexts) {
    for (RangeCount& range : one.samples.ranges) range.context = kRootContext;
    for (BranchCount& branch : one.samples.branches) branch.context = kRootContext;
    return SerializeUnsymbolized(one.samples, one.code, base, nullptr);
  }
  if (!has_names) {
    return SerializeUnsymbolized(one.samples, one.code, base, [&](ContextId context) {
      return AddressHeading(samples.tree, context, base);
    });
  }
  ContextProfile profile(options.contexts.longest_recursion, options.contexts.callers);
  const CountingPolicy policy = LlvmCountingPolicy(options.flow_sensitive);
  return SerializeUnsymbolized(
      AssignLines(one, samples, policy, options.contexts, profile), one.code, base,
      [&](ContextId node) {
        return node == kRootContext ? "" : ContextLabel(profile.nodes()[node].Context());
      });
}

}  // namespace fdo
