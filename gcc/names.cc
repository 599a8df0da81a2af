#include "gcc/names.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "model/merge.h"

namespace fdo {
namespace {

// An instance with a lower total does not make GCC inline the call.
constexpr Count kLeastHotCount = 2;

// The two names differ in one character, the digit after C, CI or D.
std::optional<size_t> VariantDigit(std::string_view name, std::string_view unified) {
  const size_t at = std::ranges::mismatch(name, unified).in1 - name.begin();
  if (name.size() != unified.size() || at == name.size() || unified[at] != '4') return std::nullopt;
  return name.substr(at + 1) == unified.substr(at + 1) ? std::optional(at) : std::nullopt;
}

class InstanceSpeller {
 public:
  InstanceSpeller(const GccDialect& dialect, const NameFacts& names)
      : dialect_(dialect), names_(names) {}

  void Spell(FunctionProfile& function) const {
    decltype(function.inlinees) renamed;
    SortedMap<InlinedCall, bool> stubs;
    function.inlinees.EraseIf([&](auto& entry) {
      auto& [call, callee] = entry;
      Spell(callee);
      const auto found = names_.unified.find(call.callee);
      const Name unified = found == names_.unified.end() ? Name() : found->second;
      if (callee.total >= kLeastHotCount) ListStubs(function, call, unified, stubs);
      if (!unified.empty()) MoveOrAdd(renamed[{call.location, unified}], callee);
      return !unified.empty();
    });
    function.inlinees.Merge(renamed, MoveOrAdd);
    function.inlinees.Merge(stubs, [](FunctionProfile& instance, bool) {
      if (instance == FunctionProfile()) instance.body[{}].count = kLeastHotCount;
    });
  }

 private:
  void ListStubs(const FunctionProfile& caller, const InlinedCall& call, Name unified,
                 SortedMap<InlinedCall, bool>& stubs) const {
    if (unified.empty() && !dialect_.hides_call_discriminators) return;
    std::vector<Name> names = {call.callee};
    // A call to the complete object's variant (1) shows as one to the base's (2), its alias.
    if (!unified.empty()) {
      const size_t digit = *VariantDigit(call.callee, unified);
      std::string complete = call.callee;
      if (std::exchange(complete[digit], '1') == '2') names.emplace_back(complete);
    }
    const uint32_t last = LastDiscriminator(caller, call.location.offset);
    for (uint32_t discriminator = 0; discriminator <= last; ++discriminator) {
      for (const Name name : names) stubs[{{call.location.offset, discriminator}, name}] = true;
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

void NameFacts::Learn(const GccDialect& dialect, const SampledCode& code) {
  std::unordered_set<const SourceUnit*> units;
  for (const SampledFunction& function : code.functions()) {
    if (!units.insert(function.source.unit.get()).second) continue;
    for (const Declaration& declaration : function.source.unit->declarations) {
      Learn(dialect, declaration);
    }
  }
}

void NameFacts::Learn(const GccDialect& dialect, const Declaration& declaration) {
  if (dialect.unifies_inlined_constructors &&
      VariantDigit(declaration.name, declaration.origin_name)) {
    unified.emplace(declaration.name, declaration.origin_name);
  }
  if (declaration.name.starts_with("_Z")) return;
  const auto known = lines.try_emplace(GccName(dialect, declaration), declaration.line).first;
  if (known->second != declaration.line) ambiguous.insert(known->first);
}

void SpellInstances(const GccDialect& dialect, const NameFacts& names, FunctionProfile& function) {
  if (names.unified.empty() && !dialect.hides_call_discriminators) return;
  InstanceSpeller(dialect, names).Spell(function);
}

bool HasShapeOfStub(const FunctionProfile& instance) {
  return instance.inlinees.empty() && instance.body.size() == 1 &&
         instance.body.begin()->first == Location() &&
         instance.body.begin()->second == LocationCounts{kLeastHotCount};
}

}  // namespace fdo
