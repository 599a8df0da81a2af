#include "formats/gcc_profile.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "formats/gcc_inlining.h"
#include "model/merge.h"
#include "model/walk.h"

namespace fdo {
namespace {

// An instance with a lower total does not make GCC inline the call.
constexpr Count kLeastHotCount = 2;

// What only the debug info knows about the names in a profile.
struct NameFacts {
  // Unmangled names that several functions have.
  std::set<std::string, std::less<>> ambiguous;
  // For each constructor and destructor, its C4 or D4 name.
  std::unordered_map<std::string_view, std::string_view> unified;
};

// The two names differ in one character, the digit after C, CI or D.
std::optional<size_t> VariantDigit(std::string_view name, std::string_view unified) {
  const size_t at = std::ranges::mismatch(name, unified).in1 - name.begin();
  if (name.size() != unified.size() || at == name.size() || unified[at] != '4') return std::nullopt;
  return name.substr(at + 1) == unified.substr(at + 1) ? std::optional(at) : std::nullopt;
}

NameFacts LearnNames(const GccDialect& dialect, std::span<const SampledCode* const> code) {
  NameFacts facts;
  std::unordered_set<const SourceUnit*> units;
  std::unordered_map<std::string, uint32_t> lines;
  for (const SampledCode* binary : code) {
    for (const SampledFunction& function : binary->functions()) {
      if (!function.source.unit || !units.insert(function.source.unit.get()).second) continue;
      for (const Declaration& declaration : function.source.unit->declarations) {
        if (VariantDigit(declaration.name, declaration.origin_name)) {
          facts.unified.emplace(declaration.name, declaration.origin_name);
        }
        if (declaration.name.starts_with("_Z")) continue;
        const std::string name = GccName(dialect, declaration);
        if (lines.try_emplace(name, declaration.line).first->second != declaration.line) {
          facts.ambiguous.emplace(name);
        }
      }
    }
  }
  return facts;
}

Count RecomputeAllTotals(SourceProfile& profile) {
  Count sum = 0;
  for (auto& [context, function] : profile.functions) AddTo(sum, RecomputeTotals(function));
  return sum;
}

void DropRareFunctions(double least_total, SourceProfile& profile) {
  std::erase_if(profile.functions, [&](const auto& entry) {
    return static_cast<double>(entry.second.total) <= least_total;
  });
}

Count LargestCount(const FunctionProfile& function) {
  Count largest = 0;
  for (const auto& [location, counts] : function.body) largest = std::max(largest, counts.count);
  for (const auto& [call, callee] : function.inlinees) {
    largest = std::max(largest, LargestCount(callee));
  }
  return largest;
}

// Samples seldom catch the entry to a long loop, and GCC takes a function with no entries to be
// cold. A release that scales the body also needs room to round the loop's count.
void RaiseHead(const GccDialect& dialect, FunctionProfile& function) {
  function.head = std::max<Count>(function.head, 1);
  if (!dialect.scales_body_to_head) return;
  function.head = std::max(function.head, std::min<Count>(LargestCount(function) / 1000, 100));
}

// Spells each instance as the release looks for its counts. Where the release decides on inlining
// by another name or key, it adds a stub there: an instance that is hot and says nothing else.
class InstanceSpeller {
 public:
  InstanceSpeller(const GccDialect& dialect, const NameFacts& names)
      : dialect_(dialect), names_(names) {}

  void Spell(FunctionProfile& function) const {
    std::map<InlinedCall, FunctionProfile> spelled;
    std::vector<InlinedCall> stubs;
    while (!function.inlinees.empty()) {
      auto node = function.inlinees.extract(function.inlinees.begin());
      Spell(node.mapped());
      if (node.mapped().total >= kLeastHotCount) ListStubs(function, node.key(), stubs);
      const auto unified = names_.unified.find(node.key().callee);
      if (unified != names_.unified.end()) node.key().callee = unified->second;
      const auto result = spelled.insert(std::move(node));
      if (!result.inserted) AddFunction(result.position->second, result.node.mapped());
    }
    for (InlinedCall& call : stubs) {
      const auto [stub, added] = spelled.try_emplace(std::move(call));
      if (added) stub->second.body[{}].count = kLeastHotCount;
    }
    function.inlinees = std::move(spelled);
  }

 private:
  void ListStubs(const FunctionProfile& caller, const InlinedCall& call,
                 std::vector<InlinedCall>& stubs) const {
    const auto unified = names_.unified.find(call.callee);
    if (unified == names_.unified.end() && !dialect_.hides_call_discriminators) return;
    std::vector<std::string> names = {call.callee};
    // A call to the complete object's variant (1) shows as one to the base's (2), its alias.
    if (unified != names_.unified.end()) {
      const size_t digit = *VariantDigit(call.callee, unified->second);
      if (call.callee[digit] == '2') names.emplace_back(call.callee)[digit] = '1';
    }
    const uint32_t last = LastDiscriminator(caller, call.location.offset);
    for (uint32_t discriminator = 0; discriminator <= last; ++discriminator) {
      for (const std::string& name : names) {
        stubs.push_back({{call.location.offset, discriminator}, name});
      }
    }
  }

  // Each block and each call on a line takes a number. Those of inlined calls leave no trace, so
  // allow for some beyond the last that the line shows.
  uint32_t LastDiscriminator(const FunctionProfile& caller, uint32_t offset) const {
    constexpr uint32_t kUnseen = 4;
    constexpr uint32_t kMost = 32;
    if (!dialect_.hides_call_discriminators) return 0;
    const auto after = caller.body.lower_bound({offset + 1, 0});
    const Location last = after == caller.body.begin() ? Location{} : std::prev(after)->first;
    return std::min((last.offset == offset ? last.discriminator : 0) + kUnseen, kMost);
  }

  const GccDialect& dialect_;
  const NameFacts& names_;
};

}  // namespace

void FitToGcc(const GccDialect& dialect, std::span<const SampledCode* const> code,
              const GccProfileOptions& options, SourceProfile& profile) {
  const auto for_each_function = [&](const auto& pass) {
    for (auto& [context, function] : profile.functions) pass(function);
  };
  const double least_total = static_cast<double>(RecomputeAllTotals(profile)) *
                             options.least_function_share.value_or(dialect.least_function_share);
  if (dialect.version == GcovVersion::kLegacy) return DropRareFunctions(least_total, profile);

  const NameFacts names = dialect.needs_matching_inlining ? LearnNames(dialect, code) : NameFacts{};
  CountInlinedCalls(profile);
  RejoinParts(profile);
  if (dialect.needs_matching_inlining && options.fit_inlining) {
    AddInstancesToTopLevel(names.ambiguous, options.jobs, profile);
    CompleteInstances(profile);
  }
  RecomputeAllTotals(profile);
  DropRareFunctions(least_total, profile);
  for_each_function([&](FunctionProfile& function) { RaiseHead(dialect, function); });
  if (dialect.unifies_inlined_constructors || dialect.hides_call_discriminators) {
    const InstanceSpeller speller(dialect, names);
    for_each_function([&](FunctionProfile& function) { speller.Spell(function); });
    RecomputeAllTotals(profile);
  }
}

}  // namespace fdo
