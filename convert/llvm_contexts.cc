#include "convert/llvm_contexts.h"

#include <algorithm>
#include <deque>

#include "addr2line.h"
#include "base/parallel.h"
#include "context/context_layout.h"
#include "context/line_contexts.h"
#include "context/probe_counts.h"
#include "convert/probe_coverage.h"
#include "model/walk.h"

namespace fdo {
namespace {

class ContextPasses {
 public:
  ContextPasses(std::span<const SampledBinary> sampled, const ContextSamples& samples,
                const CountingPolicy& policy, const LlvmProfileOptions& options,
                Diagnostics& diagnostics)
      : sampled_(sampled),
        samples_(samples),
        policy_(policy),
        options_(options),
        contexts_(options.contexts),
        diagnostics_(diagnostics),
        profile_(contexts_.longest_recursion, contexts_.callers) {
    if (contexts_.pre_inline && contexts_.sizes_from_code) sizes_.emplace();
  }

  SourceProfile ByLine() && {
    for (const SampledBinary& one : sampled_) {
      AddLineContexts(one.code, AssignLines(one, samples_, policy_, contexts_, profile_), policy_,
                      profile_);
      if (sizes_) sizes_->AddFunctions(one.code.functions(), policy_, /*by_probe=*/false);
    }
    InferCallCounts(profile_);
    SumUp();
    diagnostics_.EndPhase("count lines in contexts");
    return Shape();
  }

  SourceProfile ByProbe() && {
    const auto bare = std::ranges::find_if(
        sampled_, [](const SampledBinary& one) { return !one.binary->has_debug_info(); });
    if (sizes_ && bare != sampled_.end()) {
      diagnostics_.Note(bare->binary->path(),
                        ": has no debug info, so the pre-inliner measures functions in probes");
      sizes_.reset();
    }
    std::deque<PseudoProbes> probes;
    ParallelFor(options_.read.jobs, sizes_ ? 2 : 1,
                [&](size_t task, int) { task == 0 ? CountProbes(probes) : MeasureFunctions(); });
    for (size_t i = 0; sizes_ && i < probes.size(); ++i) sizes_->AddProbeScopes(probes[i]);
    diagnostics_.EndPhase("count probes in contexts");
    return Shape();
  }

 private:
  void CountProbes(std::deque<PseudoProbes>& all) {
    for (const SampledBinary& one : sampled_) {
      const PseudoProbes& probes = all.emplace_back(*one.binary, one.code.Extent());
      ReportProbes(one, probes, diagnostics_);
      AddProbeContexts(one.code, probes, one.samples, {samples_.tree, contexts_.longest_tail_calls},
                       profile_);
    }
    SumUp();
  }

  // Probes need no debug info, but only that says which function each byte came from.
  void MeasureFunctions() {
    for (const SampledBinary& one : sampled_) {
      std::vector<ElfAddress> entries;
      for (const SampledFunction& hot : one.code.functions()) entries.push_back(hot.function.entry);
      Diagnostics about_lines;  // Its warnings do not concern probes.
      sizes_->AddFunctions(
          Addr2line(*one.binary, one.symbols, entries, {.jobs = options_.read.jobs}, about_lines),
          policy_, /*by_probe=*/true);
    }
  }

  void SumUp() {
    if (options_.totals_are_sums) {
      for (ContextNode& node : profile_.nodes()) RecomputeTotals(node.counts);
    }
    summary_ = SummarizeContexts(profile_);
  }

  SourceProfile Shape() {
    if (contexts_.pre_inline) {
      constexpr uint32_t kHottestCutoff = 100000;
      const CallHotness hotness{options_.thresholds.Cold(summary_),
                                summary_.Threshold(kHottestCutoff).min_count};
      PreInline(profile_, sizes_ ? &*sizes_ : nullptr, hotness, contexts_.pre_inliner);
    }
    const Count hot = options_.thresholds.Hot(summary_);
    if (contexts_.merge_cold) {
      MergeColdContexts(profile_, hot, contexts_.cold_callers, options_.trim_cold);
    } else if (options_.trim_cold) {
      TrimColdContexts(profile_, hot, /*only_bases=*/contexts_.pre_inline);
    }
    SourceProfile profile = contexts_.nest ? NestContexts(profile_) : ListContexts(profile_);
    profile.traits.pre_inlined = contexts_.pre_inline;
    diagnostics_.EndPhase("shape the contexts");
    return profile;
  }

  std::span<const SampledBinary> sampled_;
  const ContextSamples& samples_;
  const CountingPolicy& policy_;
  const LlvmProfileOptions& options_;
  const ContextOptions& contexts_;
  Diagnostics& diagnostics_;
  ContextProfile profile_;
  ProfileSummary summary_;
  std::optional<InlineSizes> sizes_;
};

}  // namespace

SampleCounts AssignLines(const SampledBinary& one, const ContextSamples& samples,
                         const CountingPolicy& policy, const ContextOptions& options,
                         ContextProfile& profile) {
  if (samples.named.empty()) {
    return AssignToNodes(one.code, one.samples, {samples.tree, options.longest_tail_calls}, policy,
                         profile);
  }
  std::vector<ContextId> nodes = {kRootContext};
  for (size_t i = 1; i < samples.named.size(); ++i) {
    nodes.push_back(profile.Limit(profile.Enter(samples.named[i])).id);
  }
  SampleCounts assigned = one.samples;
  for (RangeCount& range : assigned.ranges) range.context = nodes[range.context];
  for (BranchCount& branch : assigned.branches) branch.context = nodes[branch.context];
  assigned.Normalize();
  return assigned;
}

SourceProfile CreateContextProfile(std::span<const SampledBinary> sampled,
                                   const ContextSamples& samples, bool by_probe,
                                   const CountingPolicy& policy, const LlvmProfileOptions& options,
                                   Diagnostics& diagnostics) {
  ContextPasses passes(sampled, samples, policy, options, diagnostics);
  return by_probe ? std::move(passes).ByProbe() : std::move(passes).ByLine();
}

}  // namespace fdo
