#include "profile.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "model/instance_tree.h"
#include "model/merge.h"

namespace fdo {
namespace {

// What one function of the binary contributes.
struct Contribution {
  Name name;
  FunctionProfile profile;
  std::vector<std::pair<size_t, Count>> calls;  // To sampled functions, by index.
};

// The oldest branch of a stack ends no range, so calls can outnumber their line. As llvm-profgen
// does, this leaves inlined calls alone.
void RaiseToCallCounts(FunctionProfile& profile) {
  for (auto& [location, counts] : profile.body) {
    Count calls = 0;
    for (const auto& [target, count] : counts.call_targets) AddTo(calls, count);
    counts.count = std::max(counts.count, calls);
  }
}

Count SumTotals(FunctionProfile& profile, bool totals_weigh_bytes) {
  if (!totals_weigh_bytes) {
    for (const auto& [location, counts] : profile.body) AddTo(profile.total, counts.count);
  }
  for (auto& [call, inlinee] : profile.inlinees) {
    AddTo(profile.total, SumTotals(inlinee, totals_weigh_bytes));
  }
  return profile.total;
}

class FunctionSweep {
 public:
  FunctionSweep(const SampledFunction& function, const CountingPolicy& policy, Contribution& out)
      : function_(function),
        source_(function.source),
        policy_(policy),
        out_(out),
        instances_(source_.scopes.size(), kNoInstance),
        copied_calls_(source_.scopes.size()) {
    instances_[kFunctionScope] = InstanceTree::kFunction;
    tree_.reserve(source_.scopes.size());
  }

  void AddInstructions(const std::vector<Count>& counts) {
    if (counts.empty()) return;
    const std::vector<Instruction>& instructions = function_.instructions;
    std::vector<SpanCount> spans;
    spans.reserve(source_.spans.size());
    size_t i = 0;
    for (const SourceSpan& span : source_.spans) {
      const size_t first = i;
      Count most = 0;
      Count weighed = 0;
      for (; i < instructions.size() && instructions[i].address < span.range.end; ++i) {
        most = std::max(most, counts[i]);
        AddTo(weighed, SaturatingMultiply(counts[i], instructions[i].size));
      }
      if (i == first || !Keeps(span)) continue;
      const InstanceId instance = InstanceOf(span.scope);
      if (policy_.totals_weigh_bytes) AddTo(tree_[instance].total, weighed);
      const DiscriminatorFields fields = policy_.position(*source_.unit, span.discriminator);
      spans.push_back({instance,
                       {source_.LineOffset(span.scope, span.line), fields.key},
                       fields.copy + (copied_calls_[span.scope] << kCopyBits),
                       SaturatingMultiply(most, fields.multiplier)});
    }
    AddToBodies(std::move(spans));
  }

  void AddEntries(const std::vector<Count>& entries) {
    for (ScopeId scope = 0; scope < entries.size(); ++scope) {
      if (entries[scope] > 0) AddTo(tree_[InstanceOf(scope)].head, entries[scope]);
    }
  }

  void AddCalls(const std::vector<BranchCount>& branches, const SampledCode& code,
                const SymbolMap& symbols, const std::vector<Contribution>& all) {
    const std::set<Line> reserved =
        policy_.indirect_calls_own_their_line ? LinesOfIndirectCalls(branches) : std::set<Line>();
    std::pair<ElfAddress, Count> last_call;  // The branches are sorted by where they come from.
    for (const BranchCount& branch : branches) {
      const bool inside = function_.function.Contains(branch.to);
      if (inside && branch.to != function_.function.entry) continue;
      const std::optional<size_t> from = function_.InstructionAt(branch.from);
      if (inside && !policy_.loop_to_entry_is_call &&
          !(from && function_.instructions[*from].is_call())) {
        continue;
      }
      Name name;
      if (const SampledFunction* callee = code.Find(branch.to)) {
        if (callee->function.entry != branch.to) continue;
        if (callee->source.declaration().is_outlined) {
          ForgetLineOf(branch.from);
          continue;
        }
        out_.calls.emplace_back(code.IndexOf(*callee), branch.count);
        name = all[code.IndexOf(*callee)].name;
      } else if (const Function* symbol = symbols.Find(branch.to);
                 symbol != nullptr && symbol->entry == branch.to) {
        name = policy_.name({.name = std::string(symbol->name)}, /*inlined=*/false);
      }
      const SourceSpan& span = source_.SpanAt(branch.from);
      if (name.empty() || !from || !Keeps(span)) continue;
      if (!IsIndirect(*from) && reserved.contains({span.scope, span.line})) continue;
      LocationCounts& counts = tree_[InstanceOf(span.scope)].body[LocationOf(span)];
      AddTo(counts.call_targets[name], branch.count);
      if (!policy_.calls_share_locations) continue;
      if (last_call.first != branch.from) last_call = {branch.from, 0};
      AddTo(last_call.second, branch.count);
      counts.count = std::max(counts.count, last_call.second);
    }
  }

  void Finish() { out_.profile = tree_.Nest(); }

 private:
  using Line = std::pair<ScopeId, uint32_t>;
  static constexpr InstanceId kNoInstance = UINT32_MAX;
  static constexpr int kCopyBits = 11;

  struct SpanCount {
    InstanceId instance;
    Location location;
    uint32_t copy;
    Count count;

    // Compares faster than the fields do.
    __uint128_t key() const {
      return __uint128_t{uint64_t{instance} << 32 | location.offset} << 64 |
             (uint64_t{location.discriminator} << 32 | copy);
    }
  };

  // A location counts the sum of its copies, and a copy as its hottest span.
  void AddToBodies(std::vector<SpanCount> spans) {
    std::ranges::sort(spans, {}, &SpanCount::key);
    for (auto next = spans.begin(); next != spans.end();) {
      const SpanCount& first = *next;
      Count most = 0;
      for (; next != spans.end() && next->key() == first.key(); ++next) {
        most = std::max(most, next->count);
      }
      AddTo(tree_[first.instance].body[first.location].count, most);
    }
  }

  // A call to an outlined part borrows a line from it, whose count the part supplies.
  void ForgetLineOf(ElfAddress call) {
    const SourceSpan& span = source_.SpanAt(call);
    auto& body = tree_[InstanceOf(span.scope)].body;
    if (const auto* line = body.find(LocationOf(span)); line != body.end()) body.erase(line);
  }

  Location LocationOf(const SourceSpan& span) const {
    return {source_.LineOffset(span.scope, span.line),
            policy_.position(*source_.unit, span.discriminator).key};
  }

  bool Keeps(const SourceSpan& span) const { return span.line != 0 || policy_.keeps_line_zero; }

  bool IsIndirect(size_t instruction) const {
    const Flow flow = function_.instructions[instruction].flow;
    return flow == Flow::kIndirectCall || flow == Flow::kIndirectJump;
  }

  std::set<Line> LinesOfIndirectCalls(const std::vector<BranchCount>& branches) const {
    std::set<Line> lines;
    for (const BranchCount& branch : branches) {
      if (branch.to == kExternalAddress || function_.function.Contains(branch.to)) continue;
      const std::optional<size_t> from = function_.InstructionAt(branch.from);
      if (!from || !IsIndirect(*from)) continue;
      const SourceSpan& span = source_.SpanAt(branch.from);
      lines.emplace(span.scope, span.line);
    }
    return lines;
  }

  InstanceId InstanceOf(ScopeId id) {
    if (instances_[id] == kNoInstance) {
      const Scope& scope = source_.scopes[id];
      const Location call_site{source_.LineOffset(scope.parent, scope.call_line),
                               policy_.call_site(*source_.unit, scope.call_discriminator)};
      instances_[id] =
          tree_.Inlinee(InstanceOf(scope.parent),
                        {call_site, policy_.name(*scope.declaration, /*inlined=*/true)});
      const bool is_copy = policy_.position(*source_.unit, scope.call_discriminator).copy != 0;
      copied_calls_[id] = is_copy ? id : copied_calls_[scope.parent];
    }
    return instances_[id];
  }

  const SampledFunction& function_;
  const SourceMap& source_;
  const CountingPolicy& policy_;
  Contribution& out_;
  InstanceTree tree_;
  std::vector<InstanceId> instances_;  // By scope.
  // By scope: the nearest one whose call was copied before it was inlined, which makes it a copy.
  std::vector<ScopeId> copied_calls_;
};

}  // namespace

void AddToProfile(const SampledCode& code, const SymbolMap& symbols, const ExecutionCounts& counts,
                  const CountingPolicy& policy, int jobs, SourceProfile& profile) {
  const std::vector<SampledFunction>& functions = code.functions();
  std::vector<Contribution> parts(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    parts[i].name =
        TopLevelName(policy, functions[i].source.declaration(), functions[i].function.name);
  }
  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    FunctionSweep sweep(functions[i], policy, parts[i]);
    sweep.AddInstructions(counts.functions[i].instructions);
    sweep.AddEntries(counts.functions[i].scope_entries);
    sweep.AddCalls(counts.functions[i].branches, code, symbols, parts);
    sweep.Finish();
    if (!policy.calls_share_locations) RaiseToCallCounts(parts[i].profile);
    SumTotals(parts[i].profile, policy.totals_weigh_bytes);
    parts[i].profile.head = counts.functions[i].entries_from_outside;
  });
  for (const Contribution& caller : parts) {
    for (const auto& [callee, count] : caller.calls) AddTo(parts[callee].profile.head, count);
  }
  for (Contribution& part : parts) {
    if (part.name.empty() || part.profile == FunctionProfile()) continue;
    MoveOrAdd(profile.functions[{part.name}], part.profile);
  }
}

}  // namespace fdo
