#include "rebase/placed_code.h"

#include <unordered_map>

#include "base/parallel.h"
#include "symbolize/pseudo_probes.h"

namespace fdo {
namespace {

PlacedFunction PlaceLinesOf(const SampledFunction& function, const CountingPolicy& policy) {
  const SourceMap& source = function.source;
  PlacedFunction placed;
  placed.scopes.reserve(source.scopes.size());
  for (const Scope& scope : source.scopes) {
    placed.scopes.push_back(
        {.declaration = scope.declaration,
         .parent = scope.parent,
         .call_site = {source.LineOffset(scope.parent, scope.call_line),
                       policy.position(*source.unit, scope.call_discriminator).key}});
  }
  const std::vector<Instruction>& instructions = function.instructions;
  uint32_t end = 0;
  for (const SourceSpan& span : source.spans) {
    const uint32_t first = end;
    while (end < instructions.size() && instructions[end].address < span.range.end) ++end;
    if (first == end || (span.line == 0 && !policy.keeps_line_zero)) continue;
    placed.runs.push_back({first,
                           end,
                           span.scope,
                           {source.LineOffset(span.scope, span.line),
                            policy.position(*source.unit, span.discriminator).key}});
  }
  return placed;
}

class ProbePlacer {
 public:
  ProbePlacer(const PseudoProbes& probes, std::deque<Declaration>& storage)
      : probes_(probes), storage_(storage) {}

  PlacedFunction Place(const SampledFunction& function) {
    placed_ = {};
    ids_.clear();
    for (const AddressRange range : function.function.ranges) {
      for (const Probe& probe : probes_.In(range.begin, range.end - 1)) {
        const std::optional<size_t> at = function.InstructionAt(probe.address);
        if (!at) continue;
        const bool is_block = probe.kind == ProbeKind::kBlock;
        placed_.runs.push_back({static_cast<uint32_t>(*at),
                                static_cast<uint32_t>(is_block ? BlockEnd(function, *at) : *at + 1),
                                IdOf(*probe.scope),
                                {probe.index, probe.discriminator},
                                /*owns_calls=*/!is_block});
      }
    }
    return std::move(placed_);
  }

 private:
  static constexpr size_t kLongestRun = 32;

  // A probe has one address, and speaks for the code from there to the next jump or block probe.
  size_t BlockEnd(const SampledFunction& function, size_t first) const {
    const std::vector<Instruction>& instructions = function.instructions;
    size_t end = first + 1;
    for (; end < instructions.size() && end - first < kLongestRun; ++end) {
      if (instructions[end - 1].flow != Flow::kNext && !instructions[end - 1].is_call()) break;
      const ElfAddress next = instructions[end].address;
      const auto is_block = [](const Probe& probe) { return probe.kind == ProbeKind::kBlock; };
      if (std::ranges::any_of(probes_.In(next, next), is_block)) break;
    }
    return end;
  }

  ScopeId IdOf(const ProbeScope& scope) {
    if (const auto known = ids_.find(&scope); known != ids_.end()) return known->second;
    // Each part of a split function has a root of its own.
    if (scope.parent == nullptr && !placed_.scopes.empty()) return kFunctionScope;
    const ScopeId parent = scope.parent == nullptr ? kFunctionScope : IdOf(*scope.parent);
    const Declaration*& declaration = declarations_[scope.guid];
    if (declaration == nullptr) {
      declaration = &storage_.emplace_back(Declaration{.name = std::string(scope.name)});
    }
    placed_.scopes.push_back({declaration, scope.checksum, parent, {scope.call_index}});
    return ids_[&scope] = placed_.scopes.size() - 1;
  }

  const PseudoProbes& probes_;
  std::deque<Declaration>& storage_;
  std::unordered_map<uint64_t, const Declaration*> declarations_;
  PlacedFunction placed_;
  std::unordered_map<const ProbeScope*, ScopeId> ids_;
};

}  // namespace

std::vector<PlacedFunction> PlaceLines(const SampledCode& code, const CountingPolicy& policy,
                                       int jobs) {
  std::vector<PlacedFunction> placed(code.functions().size());
  ParallelFor(jobs, placed.size(),
              [&](size_t i, int) { placed[i] = PlaceLinesOf(code.functions()[i], policy); });
  return placed;
}

std::vector<PlacedFunction> PlaceProbes(const Binary& binary, const SampledCode& code,
                                        std::deque<Declaration>& storage) {
  const PseudoProbes probes(binary, code.Extent());
  ProbePlacer placer(probes, storage);
  std::vector<PlacedFunction> placed;
  placed.reserve(code.functions().size());
  for (const SampledFunction& function : code.functions()) placed.push_back(placer.Place(function));
  return placed;
}

}  // namespace fdo
