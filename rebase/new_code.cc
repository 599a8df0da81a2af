#include "rebase/new_code.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "model/merge.h"
#include "model/summary.h"
#include "model/trim.h"
#include "model/walk.h"
#include "rebase/copy_flow.h"

namespace fdo {
namespace {

// These bound the work on a function that was inlined thousands of times, and on chains of calls.
constexpr size_t kMostCopies = 3;
constexpr int kDeepestNewCall = 8;
constexpr size_t kMostInstancesOfNewCall = 256;

// What is new in a function, whichever copy of it is being counted.
struct Novelty {
  FunctionId function = kNoFunction;
  std::vector<Location> places;  // Sorted.
  std::vector<std::pair<Location, OutlinedCall>> calls;
  std::vector<CopyFlow> flows;
};

// gcov keeps no head count for an inlined call.
Count EntriesOf(const FunctionProfile& function) {
  if (function.head > 0) return function.head;
  for (const auto& [location, counts] : function.body) {
    if (counts.count > 0) return counts.count;
  }
  Count most = 0;
  for (const auto& [call, callee] : function.inlinees) most = std::max(most, EntriesOf(callee));
  return most;
}

class NewCodeCounter {
 public:
  NewCodeCounter(const OutlinedBuild& build, const Correspondence& builds, const KeyRules& rules,
                 SourceProfile& profile)
      : build_(build), builds_(builds), rules_(rules), profile_(profile) {}

  size_t Run() {
    bool has_news = false;
    Walk(std::as_const(profile_), [&](FunctionId id, const FunctionProfile&) {
      const Novelty& novelty = NoveltyOf(id, /*whole=*/false);
      has_news |= !novelty.places.empty() || !novelty.calls.empty();
    });
    if (!has_news) return 0;
    const SourceProfile moved = profile_;
    Walk(moved, [&](FunctionId id, const FunctionProfile& function) {
      const FunctionProfile*& model = models_[id];
      if (model == nullptr || function.total > model->total) model = &function;
    });
    MeasureWeightOfCounts();
    Walk(profile_, [&](FunctionId id, FunctionProfile& function) {
      Complete(NoveltyOf(id, /*whole=*/false), function, 0);
    });
    AddCalledFunctions();
    return counted_;
  }

 private:
  // Visits the instances that ran, callees first, and keeps the totals of their callers true.
  template <class Profile>
  void Walk(Profile& profile, const auto& visit) {
    for (auto& [context, function] : profile.functions) {
      Walk(builds_.after.Resolve(context, function), function, visit);
    }
  }

  template <class Function>
  void Walk(std::span<const FunctionId> ids, Function& function, const auto& visit) {
    if (function.total == 0 || ids.empty()) return;
    for (auto& [call, callee] : function.inlinees) {
      [[maybe_unused]] const Count before = callee.total;
      const std::span<const Place> site = builds_.after[ids[0]].PlacesOn(call.location.offset);
      Walk(builds_.after.Resolve(call.callee, callee, site), callee, visit);
      if constexpr (!std::is_const_v<Function>) AddTo(function.total, callee.total - before);
    }
    if (builds_.predecessors[ids[0]] != kNoFunction) visit(ids[0], function);
  }

  void MeasureWeightOfCounts() {
    weight_ = {0, 0};
    for (const auto& [context, function] : profile_.functions) {
      AddTo(weight_.numerator, function.total);
    }
    ForEachInstance(profile_, [&](Name, const FunctionProfile& function) {
      AddTo(weight_.denominator, SelfCount(function));
    });
    if (weight_.denominator == 0) weight_ = {};
  }

  bool WasCalled(FunctionId caller, const Place& place, const OutlinedCall& call) const {
    const FunctionId old_caller = builds_.predecessors[caller];
    const std::optional<uint32_t> line = builds_.maps[old_caller].Source(place.location.offset);
    if (!line) return false;
    for (const Place& old_place : builds_.before[old_caller].PlacesOn(*line)) {
      for (const OutlinedCall& old_call : old_place.calls) {
        const FunctionId id = old_call.function;
        // The counts of a callee that was rewritten are gone, as if it were a new one.
        if (id != kNoFunction && builds_.maps[id].is_rewritten()) continue;
        if (builds_.NewStemOf(old_call.callee) == call.callee) return true;
        if (id != kNoFunction && call.function != kNoFunction &&
            builds_.successors[id] == call.function) {
          return true;
        }
      }
    }
    return false;
  }

  // With `whole`, everything is new.
  const Novelty& NoveltyOf(FunctionId id, bool whole) {
    const auto [entry, is_new] = novelties_.try_emplace({id, whole});
    Novelty& novelty = entry->second;
    if (!is_new) return novelty;
    novelty.function = id;
    const PlaceMap* map = whole ? nullptr : &builds_.maps[builds_.predecessors[id]];
    for (const Place& place : builds_.after[id].places) {
      if (HasNoLine(id, place.location)) continue;
      if (whole || IsNew(id, *map, place.location)) novelty.places.push_back(place.location);
      for (const OutlinedCall& call : place.calls) {
        if (whole || !WasCalled(id, place, call)) novelty.calls.emplace_back(place.location, call);
      }
    }
    if (novelty.places.empty() && novelty.calls.empty()) return novelty;
    std::vector<CodeCopy> copies = build_.copies[id];
    std::ranges::stable_partition(copies, [](const CodeCopy& copy) { return copy.scope == 0; });
    copies.resize(std::min(copies.size(), kMostCopies));
    for (const CodeCopy& copy : copies) {
      if (copy.code->instructions.empty()) continue;
      const auto graph = graphs_.try_emplace(copy.code, *copy.code, std::span<const BranchCount>());
      novelty.flows.emplace_back(copy, graph.first->second);
    }
    return novelty;
  }

  // clang puts code that it merged from anywhere in the function at line 0.
  bool HasNoLine(FunctionId id, Location location) const {
    const uint32_t start = builds_.after[id].line;
    return start != 0 && ((start + location.offset) & 0xffff) == 0;
  }

  bool IsNew(FunctionId id, const PlaceMap& map, Location location) const {
    if (!rules_.had_one_count_a_line) return std::ranges::binary_search(map.new_places(), location);
    // A profile of one count a line leaves out the lines of loops, which have several blocks.
    return !map.Source(location.offset) ||
           (!rules_.has_one_count_a_line && builds_.after[id].PlacesOn(location.offset).size() > 1);
  }

  Location KeyOf(Location location) const {
    return rules_.has_one_count_a_line ? Location{location.offset} : location;
  }

  std::map<Location, Count> Estimate(const Novelty& novelty,
                                     const FunctionProfile& function) const {
    const auto known = [&](Location location) -> std::optional<Count> {
      if (HasNoLine(novelty.function, location)) return std::nullopt;
      const auto* found = function.body.find(KeyOf(location));
      return found == function.body.end() ? std::nullopt : std::optional(found->second.count);
    };
    std::vector<Location> wanted = novelty.places;
    for (const auto& [site, call] : novelty.calls) wanted.push_back(site);
    std::erase_if(wanted, [&](Location location) { return known(location).has_value(); });
    std::ranges::sort(wanted);
    std::map<Location, Count> counts;
    const Count entries = EntriesOf(function);
    for (const CopyFlow& flow : novelty.flows) flow.Estimate(known, entries, wanted, counts);
    // Code that only some other copy has goes with the line above it.
    for (const Location location : wanted) {
      const auto* next = function.body.lower_bound(location);
      counts.try_emplace(location, next == function.body.begin() ? entries : next[-1].second.count);
    }
    return counts;
  }

  void Complete(const Novelty& novelty, FunctionProfile& function, int depth) {
    if (novelty.places.empty() && novelty.calls.empty()) return;
    const std::map<Location, Count> estimates = Estimate(novelty, function);
    for (const auto& [location, count] : estimates) {
      // A line that is nothing but an inlined call has no count of its own in LLVM's profiles.
      if (!HasOwnCode(novelty.function, location)) continue;
      Count& own = function.body[KeyOf(location)].count;
      if (count <= own) continue;
      counted_ += own == 0 ? 1 : 0;
      AddTo(function.total, weight_(count - std::exchange(own, count)));
    }
    for (const auto& [site, call] : novelty.calls) {
      if (depth == 0) instances_left_ = kMostInstancesOfNewCall;
      const auto estimate = estimates.find(site);
      const Count calls =
          estimate != estimates.end() ? estimate->second : function.body.at(KeyOf(site)).count;
      if (calls > 0) AddCall(site, call, calls, function, depth);
    }
  }

  bool HasOwnCode(FunctionId id, Location location) const {
    if (builds_.after.outline().keying != Keying::kLlvmLines) return true;
    const Place& place =
        *std::ranges::lower_bound(builds_.after[id].places, location, {}, &Place::location);
    return !place.features.empty() || !std::ranges::all_of(place.calls, &OutlinedCall::inlined);
  }

  void AddCall(Location site, const OutlinedCall& call, Count calls, FunctionProfile& caller,
               int depth) {
    if (!builds_.after.Knows(call.callee)) return;
    const Name name = call.function == kNoFunction ? call.callee : NameOf(call.function);
    profile_.symbol_list.erase(name);
    // The caller may have counts for it already, if only the old optimiser left no trace of it.
    const auto* rival = caller.inlinees.lower_bound({{site.offset}, {}});
    for (; rival != caller.inlinees.end() && rival->first.location.offset == site.offset; ++rival) {
      if (rival->first.callee == name) return;
    }
    if (call.inlined && call.function != kNoFunction && !profile_.traits.context_sensitive) {
      if (depth == kDeepestNewCall || instances_left_ == 0) return;
      --instances_left_;
      FunctionProfile callee = ProfileFor(call.function, calls, depth + 1);
      if (!rules_.totals_are_sums) callee.head = 0;
      AddTo(caller.total, callee.total);
      const Location key = rules_.keeps_call_discriminators ? site : Location{site.offset};
      MoveOrAdd(caller.inlinees[{key, name}], callee);
      return;
    }
    // GCC would take a further target for one of the line's indirect call.
    LocationCounts& location = caller.body[KeyOf(site)];
    if (location.call_targets.empty()) location.call_targets[name] = calls;
    if (call.function != kNoFunction) AddTo(called_[call.function], calls);
  }

  Name NameOf(FunctionId id) const { return rules_.name(builds_.after[id].declaration()); }

  FunctionProfile ProfileFor(FunctionId id, Count entries, int depth) {
    const auto model = models_.find(id);
    const bool has_model = model != models_.end() && EntriesOf(*model->second) > 0;
    FunctionProfile function{.checksum = builds_.after[id].checksum};
    if (has_model) {
      function = *model->second;
      ScaleCounts(function, {entries, EntriesOf(function)});
      ForEachInstance({}, function, [](Name, auto& instance) { instance.attributes = 0; });
    }
    function.head = entries;
    Complete(NoveltyOf(id, /*whole=*/!has_model), function, depth);
    return function;
  }

  // In any context or file, and under any suffix.
  bool HasProfile(Name name) const {
    for (auto entry = profile_.functions.lower_bound({name});
         entry != profile_.functions.end() && StemOf(entry->first.function) == StemOf(name);
         ++entry) {
      if (entry->second.total > 0) return true;
    }
    return false;
  }

  // A callee that has a profile of its own keeps it: its new calls mostly replace old ones.
  void AddCalledFunctions() {
    for (int depth = 0; depth < kDeepestNewCall; ++depth) {
      for (const auto& [id, calls] : std::exchange(called_, {})) {
        if (!HasProfile(NameOf(id))) profile_.functions[{NameOf(id)}] = ProfileFor(id, calls, 0);
      }
    }
  }

  const OutlinedBuild& build_;
  const Correspondence& builds_;
  const KeyRules& rules_;
  SourceProfile& profile_;
  Scale weight_;  // From a count to its part of a total.
  size_t counted_ = 0;
  size_t instances_left_ = 0;
  std::map<std::pair<FunctionId, bool>, Novelty> novelties_;
  std::unordered_map<const SampledFunction*, FlowGraph> graphs_;
  std::unordered_map<FunctionId, const FunctionProfile*> models_;  // The hottest old instances.
  std::map<FunctionId, Count> called_;
};

}  // namespace

size_t CountNewCode(const OutlinedBuild& build, const Correspondence& builds, const KeyRules& rules,
                    SourceProfile& profile) {
  return NewCodeCounter(build, builds, rules, profile).Run();
}

}  // namespace fdo
