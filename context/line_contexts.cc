#include "context/line_contexts.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "code/execution_counts.h"
#include "model/summary.h"

namespace fdo {
namespace {

Location LocationOf(const SourceMap& source, const SourceSpan& span, const CountingPolicy& policy) {
  return {source.LineOffset(span.scope, span.line),
          policy.position(*source.unit, span.discriminator).key};
}

// The function that starts at `target`, or null.
const SampledFunction* CalleeAt(ElfAddress target, const SampledCode& code) {
  const SampledFunction* callee = code.Find(target);
  return callee != nullptr && callee->function.entry == target ? callee : nullptr;
}

class NodeAssigner {
 public:
  NodeAssigner(const SampledCode& code, const SampleCounts& samples,
               const UnwoundContexts& contexts, const CountingPolicy& policy,
               ContextProfile& profile)
      : code_(code),
        policy_(policy),
        profile_(profile),
        checker_(code),
        walk_(contexts, samples, code, profile,
              [this](CallPlace place, ElfAddress call) { return Step(place, call); }) {}

  void AddRange(const RangeCount& range, SampleCounts& out) {
    const std::optional<InstructionRun> run = checker_.Check(range.first, range.last);
    if (!run) return;
    const SampledFunction& function = *run->function;
    const CallPlace place = walk_.CallerOf(function, range.context);
    const SourceSpan* span = &function.source.SpanAt(range.first);
    std::optional<ScopeId> scope;
    for (size_t i = run->first; i <= run->last; ++i) {
      const ElfAddress address = function.instructions[i].address;
      while (span->range.end <= address) ++span;
      if (std::exchange(scope, span->scope) != span->scope) {
        const ContextId node = profile_.Limit(NodeOf(place, function.source, span->scope)).id;
        if (i == run->first || out.ranges.back().context != node) {
          out.ranges.push_back({address, address, range.count, node});
        }
      }
      out.ranges.back().last = address;
    }
  }

  void AddBranch(BranchCount branch, SampleCounts& out) {
    if (code_.Find(branch.to) == nullptr) return;
    if (const SampledFunction* function = code_.Find(branch.from)) {
      const CallPlace place = walk_.CallerOf(*function, branch.context);
      branch.context = profile_.Limit(*Step(place, branch.from).caller).id;
    } else {
      branch.from = kExternalAddress;
      branch.context = kRootContext;
    }
    out.branches.push_back(branch);
  }

 private:
  // `call` is in the sampled code.
  CallPlace Step(CallPlace place, ElfAddress call) {
    const SourceMap& source = code_.Find(call)->source;
    const SourceSpan& span = source.SpanAt(call);
    return {&NodeOf(place, source, span.scope), LocationOf(source, span, policy_)};
  }

  ContextNode& NodeOf(CallPlace place, const SourceMap& source, ScopeId id) {
    const Scope& scope = source.scopes[id];
    if (id != kFunctionScope) {
      place = {&NodeOf(place, source, scope.parent),
               {source.LineOffset(scope.parent, scope.call_line),
                policy_.call_site(*source.unit, scope.call_discriminator)}};
    }
    return profile_.Enter(place, policy_.name(*scope.declaration, /*inlined=*/true));
  }

  const SampledCode& code_;
  const CountingPolicy& policy_;
  ContextProfile& profile_;
  RangeChecker checker_;
  CallerWalk walk_;
};

// `ranges` are those of one node.
void AddBody(std::span<const RangeCount> ranges, const RangeChecker& checker,
             const CountingPolicy& policy, FunctionProfile& counts) {
  std::map<std::pair<const SampledFunction*, size_t>, Count> executions;
  for (const RangeCount& range : ranges) {
    const std::optional<InstructionRun> run = checker.Check(range.first, range.last);
    if (!run) continue;
    auto next = executions.lower_bound({run->function, run->first});
    for (size_t i = run->first; i <= run->last; ++i, ++next) {
      next = executions.try_emplace(next, {run->function, i});
      AddTo(next->second, range.count);
    }
  }
  for (const auto& [instruction, count] : executions) {
    const auto& [function, index] = instruction;
    const SourceSpan& span = function->source.SpanAt(function->instructions[index].address);
    Count& most = counts.body[LocationOf(function->source, span, policy)].count;
    most = std::max(
        most, SaturatingMultiply(
                  count, policy.position(*function->source.unit, span.discriminator).multiplier));
    AddTo(counts.total, count);
    if (span.scope != kFunctionScope) counts.attributes |= kWasInlined;
  }
}

void AddCall(const BranchCount& branch, const SampledCode& code, const CountingPolicy& policy,
             ContextProfile& profile) {
  const SampledFunction* callee = CalleeAt(branch.to, code);
  if (callee == nullptr) return;
  const Name name = policy.name(callee->source.declaration(), /*inlined=*/true);
  CallPlace place = profile.no_caller();
  if (const SampledFunction* caller = code.Find(branch.from);
      caller != nullptr && branch.context != kRootContext) {
    place = {&profile.nodes()[branch.context],
             LocationOf(caller->source, caller->source.SpanAt(branch.from), policy)};
    AddTo(place.caller->counts.body[place.site].call_targets[name], branch.count);
  }
  AddTo(profile.Limit(profile.Enter(place, name)).counts.head, branch.count);
}

void InferCallsBelow(ContextNode& node) {
  for (const auto& [call, callee] : node.callees) {
    InferCallsBelow(*callee);
    if (node.is_root() || !callee->has_counts() || callee->counts.head != 0) continue;
    const Count calls = callee->EntryCount();
    LocationCounts& location = node.counts.body[call.first];
    AddTo(location.call_targets[call.second], calls);
    AddTo(location.count, calls);
    AddTo(node.counts.total, calls);
  }
}

}  // namespace

SampleCounts AssignToNodes(const SampledCode& code, const SampleCounts& samples,
                           const UnwoundContexts& contexts, const CountingPolicy& policy,
                           ContextProfile& profile) {
  NodeAssigner assigner(code, samples, contexts, policy, profile);
  SampleCounts assigned;
  for (const RangeCount& range : samples.ranges) assigner.AddRange(range, assigned);
  for (const BranchCount& branch : samples.branches) assigner.AddBranch(branch, assigned);
  assigned.Normalize();
  return assigned;
}

void AddLineContexts(const SampledCode& code, const SampleCounts& assigned,
                     const CountingPolicy& policy, ContextProfile& profile) {
  const RangeChecker checker(code);
  for (std::span<const RangeCount> rest = assigned.ranges; !rest.empty();) {
    const ContextId node = rest[0].context;
    const size_t size =
        std::ranges::upper_bound(rest, node, {}, &RangeCount::context) - rest.begin();
    if (node != kRootContext) {
      AddBody(rest.first(size), checker, policy, profile.nodes()[node].counts);
    }
    rest = rest.subspan(size);
  }
  for (const BranchCount& branch : assigned.branches) AddCall(branch, code, policy, profile);
}

void InferCallCounts(ContextProfile& profile) {
  InferCallsBelow(profile.root());
  for (ContextNode& node : profile.nodes()) {
    for (auto& [location, counts] : node.counts.body) {
      Count calls = 0;
      for (const auto& [target, count] : counts.call_targets) AddTo(calls, count);
      counts.count = std::max(counts.count, calls);
    }
  }
}

}  // namespace fdo
