#include "context/probe_counts.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "model/counting_policy.h"
#include "model/instance_tree.h"
#include "model/merge.h"
#include "model/summary.h"

namespace fdo {
namespace {

Location LocationOf(const Probe& probe) { return {probe.index, probe.discriminator}; }

// The function that starts at `target`, under the name that its own profile has; or empty.
std::string CalleeName(ElfAddress target, const SampledCode& code, const PseudoProbes& probes) {
  const SampledFunction* callee = code.Find(target);
  if (callee == nullptr || callee->function.entry != target) return "";
  for (const AddressRange range : callee->function.ranges) {
    for (const Probe& probe : probes.In(range.begin, range.end - 1)) {
      if (probe.scope->parent == nullptr) return std::string(probe.scope->name);
    }
  }
  return LlvmCountingPolicy(false).name({.name = std::string(callee->function.name)}, true);
}

class FlatProbeSweep {
 public:
  FlatProbeSweep(const SampledCode& code, const PseudoProbes& probes, SourceProfile& profile)
      : code_(code), probes_(probes), profile_(profile) {}

  void AddInstructions(const SampledFunction& function, const std::vector<Count>& counts) {
    if (counts.empty()) return;
    for (const AddressRange range : function.function.ranges) {
      for (const Probe& probe : probes_.In(range.begin, range.end - 1)) {
        const std::optional<size_t> instruction = function.InstructionAt(probe.address);
        if (instruction) AddProbe(probe, counts[*instruction]);
      }
    }
  }

  void AddCall(const BranchCount& branch) {
    const Probe* call = probes_.CallAt(branch.from);
    const std::string callee = call == nullptr ? "" : CalleeName(branch.to, code_, probes_);
    if (callee.empty()) return;
    LocationCounts& location = NodeOf(*call->scope).body[LocationOf(*call)];
    AddTo(location.call_targets[callee], branch.count);
    // The oldest branch of a sample ends no range, so a call's count may fall short of its targets.
    Count calls = 0;
    for (const auto& [target, count] : location.call_targets) AddTo(calls, count);
    if (!call->scope->has_known_caller())
      least_counts_[{IdOf(*call->scope), LocationOf(*call)}] = calls;
  }

  void Finish() {
    for (const auto& [place, least] : least_counts_) {
      Count& count = tree_[place.first].body[place.second].count;
      count = std::max(count, least);
    }
    for (const auto& [name, id] : functions_) {
      FunctionProfile function = tree_.Nest(id);
      MoveOrAdd(profile_.functions[{name}], function);
    }
  }

 private:
  void AddProbe(const Probe& probe, Count count) {
    FunctionProfile& node = NodeOf(*probe.scope);
    AddTo(node.body[LocationOf(probe)].count, count);
    if (probe.index == kEntryProbe && !probe.scope->has_known_caller()) AddTo(node.head, count);
    AddTo(node.total, count);
    for (const ProbeScope* scope = probe.scope; scope->has_known_caller(); scope = scope->parent) {
      AddTo(NodeOf(*scope->parent).total, count);
    }
  }

  // The reference lasts until the next new scope.
  FunctionProfile& NodeOf(const ProbeScope& scope) { return tree_[IdOf(scope)]; }

  InstanceId IdOf(const ProbeScope& scope) {
    if (const auto known = ids_.find(&scope); known != ids_.end()) return known->second;
    const InstanceId id = scope.has_known_caller()
                              ? tree_.Inlinee(IdOf(*scope.parent), {{scope.call_index}, scope.name})
                              : TopLevel(scope.name);
    tree_[id].checksum = scope.checksum;
    return ids_[&scope] = id;
  }

  InstanceId TopLevel(Name name) {
    const auto [entry, is_new] = functions_.try_emplace(name);
    if (is_new) entry->second = tree_.AddFunction();
    return entry->second;
  }

  const SampledCode& code_;
  const PseudoProbes& probes_;
  SourceProfile& profile_;
  InstanceTree tree_;
  std::unordered_map<Name, InstanceId> functions_;
  std::unordered_map<const ProbeScope*, InstanceId> ids_;
  std::map<std::pair<InstanceId, Location>, Count> least_counts_;
};

class ContextProbeSweep {
 public:
  ContextProbeSweep(const SampledCode& code, const PseudoProbes& probes,
                    const SampleCounts& samples, const UnwoundContexts& contexts,
                    ContextProfile& profile)
      : code_(code),
        probes_(probes),
        profile_(profile),
        checker_(code),
        walk_(contexts, samples, code, profile,
              [this](CallPlace place, ElfAddress call) { return Step(place, call); }) {}

  void AddRange(const RangeCount& range) {
    const std::optional<InstructionRun> run = checker_.Check(range.first, range.last);
    if (!run) return;
    const CallPlace place = walk_.CallerOf(*run->function, range.context);
    const ProbeScope* scope = nullptr;
    ContextNode* node = nullptr;
    for (const Probe& probe : probes_.In(range.first, range.last)) {
      if (probe.kind != ProbeKind::kBlock) continue;
      if (std::exchange(scope, probe.scope) != probe.scope) {
        node = &CountedNode(place, *scope);
        ListProbes(*node, *scope);
      }
      Add(*node, LocationOf(probe), range.count);
      if (probe.index == kEntryProbe) AddEntries(*node, *scope, range.count);
    }
  }

  void AddBranch(const BranchCount& branch) {
    const Probe* call = probes_.CallAt(branch.from);
    const SampledFunction* caller = call == nullptr ? nullptr : code_.Find(branch.from);
    if (caller == nullptr || code_.Find(branch.to) == nullptr) return;
    ContextNode& node = CountedNode(walk_.CallerOf(*caller, branch.context), *call->scope);
    LocationCounts& location = Add(node, {call->index}, branch.count);
    if (const std::string callee = CalleeName(branch.to, code_, probes_); !callee.empty()) {
      AddTo(location.call_targets[callee], branch.count);
    }
  }

 private:
  std::optional<CallPlace> Step(CallPlace place, ElfAddress call) {
    const Probe* probe = probes_.CallAt(call);
    if (probe == nullptr) return std::nullopt;
    return CallPlace{&NodeOf(place, *probe->scope), {probe->index}};
  }

  ContextNode& NodeOf(CallPlace place, const ProbeScope& scope) {
    if (scope.has_known_caller()) {
      place = {&NodeOf(place, *scope.parent), {scope.call_index}};
    } else if (scope.parent != nullptr) {
      place = profile_.no_caller();
    }
    return profile_.Enter(place, scope.name);
  }

  ContextNode& CountedNode(CallPlace place, const ProbeScope& scope) {
    ContextNode& node = profile_.Limit(NodeOf(place, scope));
    node.counts.checksum = scope.checksum;
    if (scope.parent != nullptr) node.counts.attributes |= kWasInlined;
    return node;
  }

  // A count of 0 means that a block did not run. The compiler infers those that are missing.
  void ListProbes(ContextNode& node, const ProbeScope& scope) {
    if (!listed_.emplace(&node, &scope).second) return;
    for (const Probe* probe : scope.probes) node.counts.body[LocationOf(*probe)];
  }

  static LocationCounts& Add(ContextNode& node, Location location, Count count) {
    LocationCounts& counts = node.counts.body[location];
    AddTo(counts.count, count);
    AddTo(node.counts.total, count);
    return counts;
  }

  // An inlined call has no branch, so the callee's first block counts for it.
  static void AddEntries(ContextNode& node, const ProbeScope& scope, Count count) {
    AddTo(node.counts.head, count);
    if (scope.parent == nullptr || node.is_base()) return;
    node.parent->counts.checksum = scope.parent->checksum;
    AddTo(Add(*node.parent, node.call_site, count).call_targets[scope.name], count);
  }

  const SampledCode& code_;
  const PseudoProbes& probes_;
  ContextProfile& profile_;
  RangeChecker checker_;
  CallerWalk walk_;
  std::set<std::pair<const ContextNode*, const ProbeScope*>> listed_;
};

}  // namespace

void AddProbeCounts(const SampledCode& code, const PseudoProbes& probes,
                    const ExecutionCounts& counts, SourceProfile& profile) {
  FlatProbeSweep sweep(code, probes, profile);
  for (const SampledFunction& function : code.functions()) {
    const FunctionCounts& executed = counts.functions[code.IndexOf(function)];
    sweep.AddInstructions(function, executed.instructions);
    for (const BranchCount& branch : executed.branches) sweep.AddCall(branch);
  }
  sweep.Finish();
}

void AddProbeContexts(const SampledCode& code, const PseudoProbes& probes,
                      const SampleCounts& samples, const UnwoundContexts& contexts,
                      ContextProfile& profile) {
  ContextProbeSweep sweep(code, probes, samples, contexts, profile);
  for (const RangeCount& range : samples.ranges) sweep.AddRange(range);
  for (const BranchCount& branch : samples.branches) sweep.AddBranch(branch);
}

}  // namespace fdo
