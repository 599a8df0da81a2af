#include "gcc/fit.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/error.h"
#include "gcc/inlining.h"
#include "gcc/lines.h"
#include "model/merge.h"
#include "model/rename.h"
#include "model/scale.h"
#include "model/trim.h"
#include "model/walk.h"

namespace fdo {
namespace {

// An instance with a lower total does not make GCC inline the call.
constexpr Count kStubCount = 2;
// Each block and each call on a line takes a discriminator. Those of inlined calls leave no trace,
// so stubs go some way beyond the last that the line shows.
constexpr uint32_t kUnseenDiscriminators = 4;
constexpr uint32_t kLastStub = 32;

bool IsMangled(std::string_view name) { return name.starts_with("_Z"); }

// The two names differ in one character, the digit after C, CI or D.
std::optional<size_t> VariantDigit(std::string_view name, std::string_view unified) {
  const size_t at = std::ranges::mismatch(name, unified).in1 - name.begin();
  if (name.size() != unified.size() || at == name.size() || unified[at] != '4') return std::nullopt;
  return name.substr(at + 1) == unified.substr(at + 1) ? std::optional(at) : std::nullopt;
}

uint32_t LastStub(const FunctionProfile& caller, uint32_t offset) {
  const auto* after = caller.body.lower_bound({offset + 1, 0});
  const Location last = after == caller.body.begin() ? Location{} : after[-1].first;
  return std::min((last.offset == offset ? last.discriminator : 0) + kUnseenDiscriminators,
                  kLastStub);
}

void Spell(const GccDialect& dialect, const GccFit& fit, FunctionProfile& function) {
  decltype(function.inlinees) renamed;
  SortedMap<InlinedCall, bool> stubs;
  const auto add_stubs = [&](uint32_t offset, Name name) {
    const uint32_t last = dialect.hides_call_discriminators ? LastStub(function, offset) : 0;
    for (uint32_t key = 0; key <= last; ++key) stubs[{{offset, key}, name}] = true;
  };
  function.inlinees.EraseIf([&](auto& entry) {
    auto& [call, callee] = entry;
    Spell(dialect, fit, callee);
    const auto unified = fit.unified.find(call.callee);
    const bool is_renamed = unified != fit.unified.end() && IsMangled(call.callee);
    const bool is_hot = callee.total >= kStubCount;
    if (is_hot && (is_renamed || dialect.hides_call_discriminators)) {
      add_stubs(call.location.offset, call.callee);
    }
    if (!is_renamed) return false;
    // A call to the complete object's variant (1) shows as one to the base's (2), its alias.
    std::string complete = call.callee;
    const std::optional<size_t> digit = VariantDigit(complete, unified->second);
    if (is_hot && digit && std::exchange(complete[*digit], '1') == '2') {
      add_stubs(call.location.offset, complete);
    }
    MoveOrAdd(renamed[{call.location, unified->second}], callee);
    return true;
  });
  function.inlinees.Merge(renamed, MoveOrAdd);
  function.inlinees.Merge(stubs, [](FunctionProfile& instance, bool) {
    if (instance == FunctionProfile()) instance.body[{}].count = kStubCount;
  });
}

void AddMissingInstances(FunctionProfile& function, FunctionProfile& other) {
  function.inlinees.Merge(other.inlinees, [](FunctionProfile& own, FunctionProfile& instance) {
    if (own == FunctionProfile()) {
      own = std::move(instance);
    } else {
      AddMissingInstances(own, instance);
    }
  });
}

// A file that is now compiled without LTO knows its local functions by their bare names.
void AddBareNames(const GccFit& fit, SourceProfile& profile) {
  if (std::ranges::all_of(fit.unified, [](const auto& names) { return IsMangled(names.first); }))
    return;
  SourceProfile bare = profile;
  RenameFunctions(bare, [&](const std::string& name) {
    const auto found = IsMangled(name) ? fit.unified.end() : fit.unified.find(name);
    return found == fit.unified.end() ? name : found->second.str();
  });
  for (auto& [context, function] : bare.functions) {
    if (const auto own = profile.functions.find(context); own != profile.functions.end()) {
      AddMissingInstances(own->second, function);
    } else if (!fit.ambiguous.contains(context.function)) {
      profile.functions[context] = std::move(function);
    }
  }
}

// A merge has added up the stubs of its inputs, so they may have any count.
bool HasShapeOfStub(const FunctionProfile& instance) {
  return instance.inlinees.empty() && instance.body.size() == 1 && instance.total >= kStubCount &&
         instance.body.begin()->first == Location() &&
         instance.body.begin()->second.call_targets.empty();
}

// Returns whether there were stubs.
bool Unspell(FunctionProfile& function, GccFit& fit) {
  auto& inlinees = function.inlinees;
  const auto is_stub_at = [&](uint32_t offset, uint32_t discriminator, Name name) {
    const auto* found = inlinees.find({{offset, discriminator}, name});
    return found != inlinees.end() && HasShapeOfStub(found->second);
  };
  std::set<InlinedCall> stubs;
  std::map<InlinedCall, Name> variants;  // The base's comes last, and stays.
  for (const auto& [call, callee] : inlinees) {
    if (!HasShapeOfStub(callee)) continue;
    const auto [offset, discriminator] = call.location;
    if (discriminator != 0 && inlinees.contains({{offset}, call.callee}) &&
        is_stub_at(offset, kUnseenDiscriminators - 1, call.callee) &&
        is_stub_at(offset, kUnseenDiscriminators, call.callee)) {
      stubs.insert(call);
    }
    const std::string& name = call.callee;
    for (size_t at = 1; discriminator == 0 && name.starts_with("_Z") && at < name.size(); ++at) {
      if (name[at] < '0' || name[at] > '2' || !std::strchr("CDI", name[at - 1])) continue;
      const InlinedCall real{call.location, std::string(name).replace(at, 1, "4")};
      if (!inlinees.contains(real)) continue;
      stubs.insert(call);
      variants[real] = call.callee;
    }
  }
  bool had_stubs = !stubs.empty();
  decltype(function.inlinees) renamed;
  inlinees.EraseIf([&](auto& entry) {
    had_stubs |= Unspell(entry.second, fit);
    const auto variant = variants.find(entry.first);
    if (variant == variants.end()) return stubs.contains(entry.first);
    fit.unified.emplace(variant->second, entry.first.callee);
    MoveOrAdd(renamed[{entry.first.location, variant->second}], entry.second);
    return true;
  });
  inlinees.Merge(renamed, MoveOrAdd);
  return had_stubs;
}

// Whether most inlined functions have a top level that can hold all their copies. Notes the others.
bool FindRepeats(const SourceProfile& profile, GccFit& fit) {
  std::unordered_map<Name, Count> inlined;
  Count smallest = kMaxCount;
  for (const auto& [context, function] : profile.functions) {
    smallest = std::min(smallest, function.total);
    for (const auto& [call, callee] : function.inlinees) {
      if (callee.total > 0) AddTo(inlined[call.callee], SelfCount(callee));
    }
  }
  fit.least_total = std::max<Count>(smallest, 1) - 1;
  size_t repeated = 0;
  for (const auto& [name, count] : inlined) {
    const auto top = profile.functions.find({name});
    // Made-up instances are estimates, and can have more.
    if (top != profile.functions.end() && SelfCount(top->second) >= count - count / 4) {
      ++repeated;
    } else if (top != profile.functions.end() || count > fit.least_total) {
      fit.ambiguous.insert(name);
    }
  }
  return repeated > 0 && repeated >= fit.ambiguous.size();
}

// Each top level is the sum of all copies of its function. So the instances directly under the top
// levels are all that there are, each once, and the order in which they are taken out is free.
class RepeatRemover {
 public:
  RepeatRemover(const GccFit& fit, SourceProfile& profile) : fit_(fit), profile_(profile) {}

  void Run() {
    const SourceProfile fitted = profile_;
    for (const auto& [context, function] : fitted.functions) {
      for (const auto& [call, callee] : function.inlinees) TakeOut(call.callee, callee);
    }
    for (auto& [context, function] : profile_.functions) RecomputeTotals(function);
    std::erase_if(profile_.functions, [&](const auto& entry) {
      return entry.second.total == 0 && fitted.functions.at(entry.first).total > 0;
    });
    // The heads of instances are estimates, and have to add up to what the top level lost.
    std::unordered_map<Name, Count> estimated;
    for (const auto& [context, function] : profile_.functions) {
      ForEachInstance({}, function,
                      [&](Name name, const auto& copy) { AddTo(estimated[name], copy.head); });
    }
    for (auto& [context, function] : profile_.functions) {
      ForEachInstance({}, function, [&](Name name, FunctionProfile& copy) {
        const auto top = fitted.functions.find({name});
        if (copy.head == 0 || top == fitted.functions.end() || fit_.ambiguous.contains(name))
          return;
        const auto own = profile_.functions.find({name});
        if (own != profile_.functions.end() && own->second.head > 0) return;
        copy.head = Scale{top->second.head, estimated[name]}(copy.head);
      });
    }
  }

 private:
  static void Lower(Count& count, Count by) { count -= std::min(count, by); }

  static void LowerCalls(FunctionProfile& function, Location location, Name callee, Count by) {
    auto* site = function.body.find(location);
    if (site == function.body.end() || !site->second.call_targets.contains(callee)) return;
    auto& targets = site->second.call_targets;
    Lower(targets[callee], by);
    if (targets[callee] == 0) targets.erase(targets.find(callee));
  }

  void TakeOut(Name name, const FunctionProfile& copy) {
    if (copy.total == 0) return;
    const auto top = profile_.functions.find({name});
    FunctionProfile none;
    Subtract(copy,
             top == profile_.functions.end() || fit_.ambiguous.contains(name) ? none : top->second);
  }

  void Subtract(const FunctionProfile& copy, FunctionProfile& sum) {
    Lower(sum.head, copy.head);
    for (const auto& [location, counts] : copy.body) {
      if (auto* at = sum.body.find(location); at != sum.body.end()) {
        Lower(at->second.count, counts.count);
      }
      for (const auto& [name, calls] : counts.call_targets) LowerCalls(sum, location, name, calls);
    }
    for (const auto& [call, callee] : copy.inlinees) {
      if (auto* same = sum.inlinees.find(call); same != sum.inlinees.end()) {
        Subtract(callee, same->second);
      } else {
        // The top level has a call for what only a minority of the copies inlined.
        LowerCalls(sum, call.location, call.callee, callee.head);
        TakeOut(call.callee, callee);
      }
    }
  }

  const GccFit& fit_;
  SourceProfile& profile_;
};

// GCC takes a function with no entries to be cold. A long loop on one line also gives its count to
// the block before it, so a release that scales the body to the head needs room to keep it hot.
// Other loops get none, since an inlined copy is scaled down by as much.
void RaiseHead(const GccDialect& dialect, FunctionProfile& function) {
  constexpr Count kIterationsOfLongLoop = 1000;
  constexpr Count kHeadWithRoom = 100;
  function.head = std::max<Count>(function.head, 1);
  if (!dialect.scales_body_to_head || function.head >= kHeadWithRoom) return;
  ForEachInstance({}, function, [&](Name, const FunctionProfile& instance) {
    const auto& body = instance.body;
    for (const auto* line = body.begin(); line != body.end(); ++line) {
      const Count room = line->second.count / kIterationsOfLongLoop;
      if (room > (line == body.begin() ? instance.head : line[-1].second.count) &&
          (line + 1 == body.end() || room > line[1].second.count)) {
        function.head = std::max(function.head, std::min(room, kHeadWithRoom));
      }
    }
  });
}

void DropCallDiscriminators(FunctionProfile& function) {
  for (auto& [call, callee] : std::exchange(function.inlinees, {})) {
    DropCallDiscriminators(callee);
    MoveOrAdd(function.inlinees[{{call.location.offset}, call.callee}], callee);
  }
}

}  // namespace

void LearnNames(const GccDialect& dialect, const std::vector<const Declaration*>& declarations,
                GccFit& fit) {
  std::unordered_map<std::string, uint32_t> lines;
  for (const Declaration* one : declarations) {
    if (VariantDigit(one->name, one->origin_name)) fit.unified.emplace(one->name, one->origin_name);
    if (IsMangled(one->name)) continue;
    const auto learn = [&](const std::string& name) {
      if (lines.try_emplace(name, one->line).first->second != one->line)
        fit.ambiguous.emplace(name);
    };
    learn(GccName(dialect, *one));
    if (one->origin_name.empty() || !dialect.needs_fit) continue;
    learn(one->name);
    fit.unified.emplace(GccName(dialect, *one), one->name);
  }
}

GccDialect DialectOf(GcovVersion version, const GccFit& fit, const SourceProfile& profile,
                     uint32_t likely) {
  if (version == GcovVersion::kLegacy) return LegacyDialect();
  const GccDialect dialect = DialectOfGcc(NearestReader(version, fit.major ? fit.major : likely));
  if (fit.major == dialect.major || version != GcovVersion::k2 || !dialect.one_count_a_line) {
    return dialect;
  }
  bool has_discriminators = false;
  ForEachInstance(profile, [&](Name, const FunctionProfile& function) {
    for (const auto& at : function.body) has_discriminators |= at.first.discriminator != 0;
  });
  return has_discriminators ? DialectOfGcc(dialect.major + 1) : dialect;
}

void Rekey(const GccDialect& from, const GccDialect& to, int jobs, SourceProfile& profile,
           GccFit& fit) {
  if (!to.needs_fit) fit = {};
  if (to.version == GcovVersion::kLegacy) return;
  if (from.version != to.version || from.one_count_a_line != to.one_count_a_line) {
    ForEachFunction(profile, jobs, [&](Name, FunctionProfile& function) {
      EstimateEntries(function);
      if (!to.keeps_call_discriminators) DropCallDiscriminators(function);
      if (!to.knows_files_and_times) function.timestamp = 0;
    });
    CountCallsAndLines(to, {}, fit.ambiguous, jobs, profile);
  }
  if (to.one_instance_a_key) OutlineColderRivals(profile);
  ForEachFunction(profile, jobs, [&](Name, FunctionProfile& function) {
    // Samples seldom catch the entry to a long loop.
    if (RecomputeTotals(function) > 0) function.head = std::max<Count>(function.head, 1);
  });
  if (!to.needs_fit) return;
  fit.major = to.major;
  fit.raises_zeros = to.crashes_on_zeros_in_loops;
  if (from.needs_fit) return;
  fit.repeats = true;
  fit.least_total = ShareOfAll(to.least_function_share, profile);
}

void DropRareFunctions(Count least, SourceProfile& profile, GccFit& fit) {
  fit.least_total = least;
  std::unordered_map<Name, Count> written;
  for (const auto& [context, function] : profile.functions) {
    ForEachInstance(context.function, function, [&](Name name, const FunctionProfile& copy) {
      if (copy.total > 0 && (fit.repeats || &copy == &function)) AddTo(written[name], copy.total);
    });
  }
  std::erase_if(profile.functions, [&](const auto& entry) {
    return written[entry.first.function] <= fit.least_total;
  });
  if (!profile.functions.empty()) return;
  Fail("--sample_threshold_frac leaves no function in the profile; lower it");
}

SourceProfile Fit(const GccFit& fit, int jobs, const SourceProfile& profile) {
  const GccDialect dialect = DialectOfGcc(fit.major);
  SourceProfile fitted{.traits = profile.traits};
  for (const auto& [context, function] : profile.functions) fitted.functions[{context.function}];
  ForEachFunction(fitted, jobs, [&](Name name, FunctionProfile& function) {
    RecomputeTotals(function = profile.functions.at({name}));
    EstimateEntries(function);
  });
  if (fit.repeats) {
    AddInstancesToTopLevel(fit.ambiguous, jobs, fitted);
    CompleteInstances(jobs, fitted);
  }
  ForEachFunction(fitted, jobs, [&](Name, FunctionProfile& function) {
    RecomputeTotals(function);
    RaiseHead(dialect, function);
    if (fit.raises_zeros && dialect.crashes_on_zeros_in_loops) RaiseZerosInLoops(function);
    if (!fit.unified.empty() || dialect.hides_call_discriminators) Spell(dialect, fit, function);
  });
  std::erase_if(fitted.functions, [&](const auto& entry) {
    return entry.second.total <= fit.least_total && !profile.functions.contains(entry.first);
  });
  AddBareNames(fit, fitted);
  return fitted;
}

GccFit Unfit(GcovVersion version, SourceProfile& profile) {
  if (version != GcovVersion::k1 && version != GcovVersion::k2) return {};
  GccFit fit;
  bool had_stubs = false;
  bool had_later_stubs = false;
  for (auto& [context, function] : profile.functions) {
    for (const auto& at : function.inlinees)
      had_later_stubs |= at.first.location.discriminator != 0;
    had_stubs |= Unspell(function, fit);
    RecomputeTotals(function);
  }
  fit.repeats = FindRepeats(profile, fit);
  if (!fit.repeats && !had_stubs) return {};
  fit.major = DialectOf(version, {}, profile, had_later_stubs ? 13 : 11).major;
  if (!fit.repeats) return {.major = fit.major, .unified = std::move(fit.unified)};
  for (auto& [context, function] : profile.functions) EstimateEntries(function);
  RepeatRemover(fit, profile).Run();
  return fit;
}

}  // namespace fdo
