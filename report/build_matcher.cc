#include "report/build_matcher.h"

#include <elf.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "addr2line.h"
#include "base/error.h"
#include "model/counting_policy.h"
#include "model/merge.h"
#include "model/rename.h"
#include "model/summary.h"
#include "model/walk.h"
#include "report/names.h"
#include "symbolize/pseudo_probes.h"
#include "symbolize/symbol_map.h"

namespace fdo {
namespace {

constexpr std::string_view kMissing = "is not in the build";

// What each function loses, with the first reason that was found.
class Losses {
 public:
  void Add(const std::string& name, Count lost, std::string_view reason) {
    if (lost == 0) return;
    AddTo(by_name_.try_emplace(name, StaleFunction{name, 0, reason}).first->second.lost, lost);
  }

  void MoveTo(BuildMatch& match) {
    match.matching = match.counts;
    for (auto& [name, function] : by_name_) {
      match.matching -= std::min(match.matching, function.lost);
      match.stale.push_back(std::move(function));
    }
    std::ranges::stable_sort(match.stale, std::greater(), &StaleFunction::lost);
  }

 private:
  std::map<std::string, StaleFunction> by_name_;
};

// Builds differ in what they inline, so all copies of a source function are taken together.
class LineMatcher {
 public:
  LineMatcher(const SourceProfile& profile, const Binary& binary, int jobs,
              Diagnostics& diagnostics)
      : profile_(profile), symbols_(binary) {
    const std::vector<ElfAddress> entries = EntriesOfProfiledFunctions();
    code_ = SampledCode(
        Addr2line(binary, symbols_, entries, {.with_files = true, .jobs = jobs}, diagnostics),
        binary.elf(), jobs);
    for (const SampledFunction& function : code_.functions()) Learn(function);
    ForEachInstance(profile, [&](const std::string& name, const FunctionProfile& function) {
      FindMovedCalls(name, function);
    });
  }

  void Match(Losses& losses, BuildMatch& match) const {
    for (const auto& [context, function] : profile_.functions) {
      Match(context.function, function, losses);
    }
    ForEachInstance(profile_, [&](const std::string& name, const FunctionProfile&) {
      const auto found = built_.find(ProfileKey(name));
      if (found == built_.end() || found->second.has_namesakes) return;
      match.sources.try_emplace(name, found->second.position);
    });
  }

 private:
  // Code that the compiler merged from several lines.
  static constexpr uint32_t kAnyLine = UINT32_MAX;

  struct BuiltFunction {
    SourcePosition position;
    bool has_namesakes = false;
    std::set<uint32_t> lines;
    std::set<uint32_t> indirect_calls;
    std::map<std::string, std::set<uint32_t>> calls;  // Direct or inlined, by callee.
    uint32_t first_moved_call = kAnyLine;
  };

  // Compilers disagree about suffixes, and GCC marks a name that asm() gave with a star.
  // Demangling gives all the variants of a constructor or destructor one name.
  const std::string& ProfileKey(std::string_view name) const {
    if (name.starts_with('*')) name.remove_prefix(1);
    const auto [entry, added] = keys_.try_emplace(name.substr(0, name.find('.', 1)));
    if (added) entry->second = Demangle(entry->first);
    return entry->second;
  }

  std::string BuildKey(std::string_view name) const {
    if (!profile_.traits.md5_names) return ProfileKey(name);
    Declaration declaration;
    declaration.name = name;
    return Md5Name(llvm_policy_.name(declaration, true));
  }

  std::vector<ElfAddress> EntriesOfProfiledFunctions() const {
    std::set<std::string> names;
    ForEachInstance(profile_, [&](const std::string& name, const FunctionProfile&) {
      names.insert(ProfileKey(name));
    });
    const auto is_profiled = [&](std::string_view name) { return names.contains(BuildKey(name)); };
    std::vector<ElfAddress> entries;
    for (const Function& function : symbols_.functions()) {
      if (is_profiled(function.name) || std::ranges::any_of(function.aliases, is_profiled)) {
        entries.push_back(function.entry);
      }
    }
    return entries;
  }

  void Learn(const SampledFunction& function) {
    const SourceMap& source = function.source;
    const auto offset = [&](ScopeId scope, uint32_t line) {
      return line == 0 ? kAnyLine : source.LineOffset(scope, line);
    };
    std::vector<BuiltFunction*> scopes;
    for (const Scope& scope : source.scopes) {
      const Declaration& declaration = *scope.declaration;
      const std::string key = BuildKey(declaration.name);
      const auto [entry, added] = built_.try_emplace(key);
      BuiltFunction& built = entry->second;
      if (added) built.position = {declaration.file, declaration.line};
      built.has_namesakes |= built.position.line != declaration.line;
      if (!scopes.empty()) {
        scopes[scope.parent]->calls[key].insert(offset(scope.parent, scope.call_line));
        scopes[scope.parent]->lines.insert(offset(scope.parent, scope.call_line));
      }
      scopes.push_back(&built);
    }
    for (const SourceSpan& span : source.spans) {
      scopes[span.scope]->lines.insert(offset(span.scope, span.line));
    }
    for (const Instruction& instruction : function.instructions) {
      if (instruction.flow == Flow::kNext) continue;
      const SourceSpan& span = source.SpanAt(instruction.address);
      BuiltFunction& caller = *scopes[span.scope];
      const Function* callee = symbols_.Find(instruction.target);
      if (instruction.flow == Flow::kIndirectCall || instruction.flow == Flow::kIndirectJump) {
        caller.indirect_calls.insert(offset(span.scope, span.line));
      } else if (callee != nullptr && callee->entry == instruction.target) {
        const uint32_t line = offset(span.scope, span.line);
        caller.calls[BuildKey(callee->name)].insert(line);
        for (const std::string_view alias : callee->aliases)
          caller.calls[BuildKey(alias)].insert(line);
      }
    }
  }

  // In dense code a shifted count still lands on some line. A call that is now made from other
  // lines only gives the shift away.
  void FindMovedCalls(const std::string& name, const FunctionProfile& function) {
    const auto found = built_.find(ProfileKey(name));
    if (found == built_.end()) return;
    BuiltFunction& built = found->second;
    const auto check = [&](uint32_t line, const std::string& callee, Count count) {
      const auto sites = built.calls.find(ProfileKey(callee));
      if (count == 0 || sites == built.calls.end() || IsOutside(built, line)) return;
      if (sites->second.contains(line) || sites->second.contains(kAnyLine)) return;
      if (built.indirect_calls.contains(line)) return;
      built.first_moved_call = std::min(built.first_moved_call, line);
    };
    for (const auto& [location, counts] : function.body) {
      for (const auto& [target, calls] : counts.call_targets) check(location.offset, target, calls);
    }
    for (const auto& [call, callee] : function.inlinees) {
      check(call.location.offset, call.callee, callee.total);
    }
  }

  // Code with no line, or from another file, has an offset that changes whenever the function
  // moves as a whole. It is far from the function's lines, and says nothing about them.
  static bool IsOutside(const BuiltFunction& built, uint32_t offset) {
    constexpr uint32_t kFar = 1000;
    if (((built.position.line + offset) & 0xffff) == 0) return true;
    const auto after = built.lines.upper_bound(offset);
    const uint32_t nearest = after == built.lines.begin() ? 0 : *std::prev(after);
    return offset - nearest > kFar || offset >= 0x8000;
  }

  void Match(const std::string& name, const FunctionProfile& function, Losses& losses) const {
    const auto found = built_.find(ProfileKey(name));
    const auto fault_at = [&](Location location, bool needs_code) -> std::string_view {
      if (found == built_.end()) return kMissing;
      const BuiltFunction& built = found->second;
      if (IsOutside(built, location.offset)) return "";
      const bool fits = location.offset < built.first_moved_call &&
                        (!needs_code || built.lines.contains(location.offset));
      if (fits) return "";
      return built.first_moved_call == kAnyLine ? "has counts on lines with no code"
                                                : "has calls that moved to other lines";
    };
    for (const auto& [location, counts] : function.body) {
      const std::string_view fault = fault_at(location, true);
      if (!fault.empty()) losses.Add(name, counts.count, fault);
    }
    for (const auto& [call, callee] : function.inlinees) {
      if ((callee.attributes & kDuplicatedIntoBase) != 0) continue;
      const std::string_view fault = fault_at(call.location, false);
      if (fault.empty()) {
        Match(call.callee, callee, losses);
        continue;
      }
      ForEachInstance(call.callee, callee, [&](const std::string&, const FunctionProfile& below) {
        losses.Add(name, SelfCount(below), fault);
      });
    }
  }

  const SourceProfile& profile_;
  SymbolMap symbols_;
  SampledCode code_;
  CountingPolicy llvm_policy_ = LlvmCountingPolicy(false);
  std::map<std::string, BuiltFunction> built_;
  mutable std::unordered_map<std::string_view, std::string> keys_;
};

void MatchProbes(const ProfileView& view, const Binary& binary, Losses& losses) {
  const ProbeSections sections = FindProbeSections(binary);
  if (sections.descriptors.empty()) {
    Fail(binary.path(), ": has no pseudo probes, but ", view.path,
         " is keyed by them; build it with -fpseudo-probe-for-profiling");
  }
  std::map<std::string, std::set<uint64_t>> checksums;  // By MD5 name.
  ForEachProbeDescriptor(sections, [&](uint64_t guid, uint64_t checksum, std::string_view) {
    checksums[StrCat(guid)].insert(checksum);
  });
  ForEachInstance(view.profile, [&](const std::string& name, const FunctionProfile& function) {
    if ((function.attributes & kDuplicatedIntoBase) != 0) return;
    const auto found = checksums.find(Md5Name(name));
    if (found == checksums.end()) {
      losses.Add(name, SelfCount(function), kMissing);
    } else if (!found->second.contains(function.checksum)) {
      losses.Add(name, SelfCount(function), "has another pseudo probe checksum");
    }
  });
}

bool OffsetsFit(const FunctionProfile& function, const SampledFunction& code) {
  const auto starts_instruction = [&](uint32_t offset) {
    return offset == kLeavesFunction || code.InstructionAt(code.function.entry + offset);
  };
  // A symbol with no size, such as _init, gives nothing to judge by.
  return code.instructions.empty() || std::ranges::all_of(function.body, [&](const auto& entry) {
           return starts_instruction(entry.first.offset) &&
                  starts_instruction(entry.first.discriminator);
         });
}

void MatchAddresses(const SourceProfile& profile, const Binary& binary, int jobs, Losses& losses) {
  const auto symbol_of = [](std::string_view name) { return name.substr(0, name.find('/')); };
  std::map<std::string_view, std::vector<const SampledFunction*>> candidates;
  for (const auto& [context, function] : profile.functions) candidates[symbol_of(context.function)];
  std::vector<SampledFunction> functions;
  for (const ElfSymbol& symbol : binary.ReadSymbols()) {
    if (symbol.section == SHN_UNDEF || !candidates.contains(symbol.name)) continue;
    const AddressRange range{symbol.address, symbol.address + symbol.size};
    functions.emplace_back().function = {symbol.name, {}, symbol.address, {range}};
  }
  const SampledCode code(std::move(functions), binary.elf(), jobs);
  for (const SampledFunction& function : code.functions()) {
    candidates[function.function.name].push_back(&function);
  }
  for (const auto& entry : profile.functions) {
    const std::string& name = entry.first.function;
    if (name.find("@PLT") != std::string::npos || name.starts_with("__BOLT_")) continue;
    const auto& namesakes = candidates[symbol_of(name)];
    const auto fits = [&](const SampledFunction* one) { return OffsetsFit(entry.second, *one); };
    if (std::ranges::any_of(namesakes, fits)) continue;
    losses.Add(name, entry.second.total, namesakes.empty() ? kMissing : "has other instructions");
  }
}

}  // namespace

BuildMatch MatchBuild(const ProfileView& view, const Binary& binary, int jobs,
                      Diagnostics& diagnostics) {
  if (view.keys == KeyKind::kCounters) {
    Fail(view.path, ": --binary cannot check an instrumented profile; compile with it and look ",
         "for clang's -Wprofile-instr-out-of-date and -Wbackend-plugin warnings");
  }
  BuildMatch match;
  match.binary = binary.path();
  for (const auto& [context, function] : BySourceFunction(view.profile).functions) {
    AddTo(match.counts, function.total);
    if (function.total > 0) ++match.functions;
  }
  Losses losses;
  if (view.keys == KeyKind::kLines) {
    LineMatcher(view.profile, binary, jobs, diagnostics).Match(losses, match);
  } else if (view.keys == KeyKind::kProbes) {
    MatchProbes(view, binary, losses);
  } else {
    MatchAddresses(view.profile, binary, jobs, losses);
  }
  losses.MoveTo(match);
  diagnostics.EndPhase("match the build");
  return match;
}

}  // namespace fdo
