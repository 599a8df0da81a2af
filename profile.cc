#include "profile.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/parallel.h"
#include "model/merge.h"

namespace fdo {
namespace {

// What one function of the binary contributes.
struct Contribution {
  std::string name;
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
        nodes_(source_.scopes.size()) {
    nodes_[kFunctionScope] = &out.profile;
  }

  void AddInstructions(const std::vector<Count>& counts) {
    if (counts.empty()) return;
    const std::vector<Instruction>& instructions = function_.instructions;
    std::map<std::pair<LocationCounts*, uint32_t>, Count> copies;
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
      FunctionProfile& node = NodeOf(span.scope);
      if (policy_.totals_weigh_bytes) AddTo(node.total, weighed);
      const DiscriminatorFields fields = policy_.position(span.discriminator);
      LocationCounts& location = node.body[{source_.LineOffset(span.scope, span.line), fields.key}];
      Count& known = fields.copy == 0 ? location.count : copies[{&location, fields.copy}];
      known = std::max(known, SaturatingMultiply(most, fields.multiplier));
    }
    for (const auto& [copy, count] : copies) AddTo(copy.first->count, count);
  }

  void AddCalls(const std::vector<BranchCount>& branches, const SampledCode& code,
                const SymbolMap& symbols, const std::vector<Contribution>& all) {
    const std::set<Line> reserved =
        policy_.indirect_calls_own_their_line ? LinesOfIndirectCalls(branches) : std::set<Line>();
    for (const BranchCount& branch : branches) {
      const bool inside = function_.function.Contains(branch.to);
      if (inside && branch.to != function_.function.entry) continue;
      const std::optional<size_t> from = function_.InstructionAt(branch.from);
      if (inside && !policy_.loop_to_entry_is_call &&
          !(from && function_.instructions[*from].is_call())) {
        continue;
      }
      std::string name;
      if (const SampledFunction* callee = code.Find(branch.to)) {
        if (callee->function.entry != branch.to) continue;
        out_.calls.emplace_back(code.IndexOf(*callee), branch.count);
        name = all[code.IndexOf(*callee)].name;
      } else if (const Function* symbol = symbols.Find(branch.to);
                 symbol != nullptr && symbol->entry == branch.to) {
        name = policy_.name({.name = std::string(symbol->name)}, /*inlined=*/false);
      }
      const SourceSpan& span = source_.SpanAt(branch.from);
      if (name.empty() || !from || !Keeps(span)) continue;
      if (!IsIndirect(*from) && reserved.contains({span.scope, span.line})) continue;
      const Location location{source_.LineOffset(span.scope, span.line),
                              policy_.position(span.discriminator).key};
      AddTo(NodeOf(span.scope).body[location].call_targets[std::move(name)], branch.count);
    }
  }

 private:
  using Line = std::pair<ScopeId, uint32_t>;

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

  // Copies of one inlined call, as in an unrolled loop, share a node.
  FunctionProfile& NodeOf(ScopeId id) {
    if (nodes_[id] == nullptr) {
      const Scope& scope = source_.scopes[id];
      const Location call_site{source_.LineOffset(scope.parent, scope.call_line),
                               policy_.call_site(scope.call_discriminator)};
      nodes_[id] = &NodeOf(scope.parent)
                        .inlinees[{call_site, policy_.name(*scope.declaration, /*inlined=*/true)}];
    }
    return *nodes_[id];
  }

  const SampledFunction& function_;
  const SourceMap& source_;
  const CountingPolicy& policy_;
  Contribution& out_;
  std::vector<FunctionProfile*> nodes_;
};

}  // namespace

void AddToProfile(const SampledCode& code, const SymbolMap& symbols, const ExecutionCounts& counts,
                  const CountingPolicy& policy, int jobs, SourceProfile& profile) {
  const std::vector<SampledFunction>& functions = code.functions();
  std::vector<Contribution> parts(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    parts[i].name = policy.name(functions[i].source.declaration(), /*inlined=*/false);
    if (policy.keeps_split_parts_apart &&
        functions[i].function.name.find(".part.") != std::string_view::npos) {
      parts[i].name += kSplitPartSuffix;
    }
  }
  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    FunctionSweep sweep(functions[i], policy, parts[i]);
    sweep.AddInstructions(counts.functions[i].instructions);
    sweep.AddCalls(counts.functions[i].branches, code, symbols, parts);
    RaiseToCallCounts(parts[i].profile);
    SumTotals(parts[i].profile, policy.totals_weigh_bytes);
    parts[i].profile.head = counts.functions[i].entries_from_outside;
  });
  for (const Contribution& caller : parts) {
    for (const auto& [callee, count] : caller.calls) AddTo(parts[callee].profile.head, count);
  }
  for (Contribution& part : parts) {
    if (part.name.empty() || part.profile == FunctionProfile()) continue;
    const auto [known, is_new] = profile.functions.try_emplace({std::move(part.name)});
    if (is_new) {
      known->second = std::move(part.profile);
    } else {
      AddFunction(known->second, part.profile);
    }
  }
}

}  // namespace fdo
