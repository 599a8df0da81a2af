#include "rebase/unit_counts.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "rebase/correspondence.h"

namespace fdo {
namespace {

constexpr double kShareOfSameCode = 0.75;

// How well a path of the profile fits one of today. Each part of the same ending counts 2, and 1 is
// added if that is all of it.
size_t FitOfPath(std::string_view stored, std::string_view path) {
  size_t fit = 0;
  for (; !stored.empty() && !path.empty() && BaseName(stored) == BaseName(path); fit += 2) {
    const size_t length = BaseName(path).size() + 1;
    stored.remove_suffix(std::min(length, stored.size()));
    path.remove_suffix(std::min(length, path.size()));
  }
  return fit + (fit > 0 && stored.empty() ? 1 : 0);
}

// What the profile calls the file at this path. The builds of a sum may start their paths at
// different directories.
std::vector<Name> StoredUnits(const GraphProfile& profile, std::string_view unit) {
  std::vector<Name> units;
  size_t best = 0;
  for (const auto& [name, ran] : profile.units) {
    if (BaseName(name) != BaseName(unit)) continue;
    best = std::max(best, FitOfPath(units.emplace_back(name), unit));
  }
  std::erase_if(units, [&](Name name) {
    const size_t fit = FitOfPath(name, unit);
    return fit < best && fit % 2 == 0;
  });
  return units;
}

struct Recorded {
  uint32_t index;
  const FunctionGraph* graph;
  const GraphCounts* counts;
};

// With a place for each block.
Outline OutlineOf(const std::vector<const FunctionGraph*>& graphs) {
  std::unordered_map<Name, FunctionId> ids;
  for (FunctionId id = 0; id < graphs.size(); ++id) ids.try_emplace(graphs[id]->name, id);
  Outline outline{.keying = Keying::kProbes};
  for (const FunctionGraph* graph : graphs) {
    OutlinedFunction& function = outline.functions.emplace_back(graph->name);
    function.file = BaseName(graph->file);
    for (uint32_t i = 0; i < graph->shape.blocks.size(); ++i) {
      const ShapeBlock& block = graph->shape.blocks[i];
      Place& place = function.places.emplace_back(Location{i}, block.features);
      place.features.insert(place.features.end(), block.test.leaves.begin(),
                            block.test.leaves.end());
      std::ranges::sort(place.features);
      for (const ShapeCall& call : graph->shape.CallsIn(i)) {
        const auto id = ids.find(call.callee);
        if (id != ids.end()) place.calls.push_back({StemOf(call.callee), id->second});
      }
    }
  }
  return outline;
}

class UnitCounter {
 public:
  UnitCounter(const GraphProfile& profile, std::string_view unit,
              std::span<CurrentFunction> functions)
      : profile_(profile), units_(StoredUnits(profile, unit)), functions_(functions) {
    uint32_t index = 0;
    for (const auto& [graph, counts] : profile.functions) {
      recorded_[graph.name].push_back({index++, &graph, &counts});
    }
  }

  AppliedWeights Run() {
    for (CurrentFunction& function : functions_) Apply(function.graph.name, function);
    ApplyRenamed();
    for (CurrentFunction& function : functions_) RenameTargets(function.counts);
    GuessNewCallees();
    return std::move(applied_);
  }

 private:
  bool IsNew(const FunctionGraph& graph) const {
    return !profile_.known.contains(KnownHash(graph));
  }
  bool IsOfThisUnit(const FunctionGraph& old) const {
    return std::ranges::find(units_, old.unit) != units_.end();
  }

  // A name has an entry for each build of a sum, but also for each program and each static
  // namesake. The likeliest is this function. Another is too if it has the same source, or much the
  // same code.
  void Apply(Name old_name, CurrentFunction& function) {
    struct Version {
      Recorded old;
      MovedCounts moved;
      size_t fit_of_file;
      double share;
    };
    const FunctionGraph& graph = function.graph;
    std::vector<Version> versions;
    for (const Recorded& old : recorded_[old_name]) {
      const bool is_namesake =
          graph.unit.empty() ? !old.graph->unit.empty() : !IsOfThisUnit(*old.graph);
      if (is_namesake && !IsNew(graph)) continue;
      MovedCounts moved = MoveGraphCounts(old.graph->shape, *old.counts, function);
      const double share = static_cast<double>(moved.applied) /
                           (static_cast<double>(WeightOf(old.graph->shape, *old.counts)) + 1);
      versions.push_back({old, std::move(moved), FitOfPath(old.graph->file, graph.file), share});
    }
    const auto likeliest = std::ranges::max_element(versions, {}, [&](const Version& one) {
      return std::tuple(IsOfThisUnit(*one.old.graph), one.fit_of_file, one.share);
    });
    const auto source = [](const Version& one) {
      return std::tuple(one.old.graph->file, one.old.graph->unit, one.old.graph->program);
    };
    for (const Version& one : versions) {
      const bool has_same_source = one.fit_of_file > 0 && source(one) == source(*likeliest);
      if (!has_same_source && one.share < kShareOfSameCode) continue;
      function.counts.Add(one.moved.counts);
      applied_[one.old.index] = std::max(applied_[one.old.index], one.moved.applied);
    }
  }

  // The functions that have their counts take part too, since they show what each call became.
  void ApplyRenamed() {
    std::vector<const FunctionGraph*> news;
    std::vector<CurrentFunction*> candidates;
    std::unordered_set<Name> names;
    std::set<std::string_view> files;
    for (CurrentFunction& function : functions_) {
      names.insert(function.graph.name);
      if (function.counts.edges.empty() && !IsNew(function.graph)) continue;
      if (function.counts.edges.empty()) files.insert(BaseName(function.graph.file));
      candidates.push_back(&function);
      news.push_back(&function.graph);
    }
    std::vector<const FunctionGraph*> olds;
    bool has_orphan = false;
    uint32_t index = 0;
    for (const auto& [old, counts] : profile_.functions) {
      const bool is_orphan = !names.contains(old.name) && files.contains(BaseName(old.file));
      if (!applied_.contains(index++) && !is_orphan) continue;
      if (olds.empty() || olds.back()->name != old.name) olds.push_back(&old);
      has_orphan |= is_orphan;
    }
    if (!has_orphan) return;
    const Outline before = OutlineOf(olds);
    const Outline now = OutlineOf(news);
    const Correspondence pairs(before, now, /*jobs=*/1);
    for (FunctionId id = 0; id < news.size(); ++id) {
      const FunctionId old = pairs.predecessors[id];
      if (old == kNoFunction || !candidates[id]->counts.edges.empty()) continue;
      Apply(olds[old]->name, *candidates[id]);
      new_names_[olds[old]->name] = news[id]->name;
    }
  }

  void RenameTargets(GraphCounts& counts) const {
    for (const auto& [key, count] : std::exchange(counts.targets, {})) {
      const auto renamed = new_names_.find(key.second);
      const Name name = renamed == new_names_.end() ? key.second : renamed->second;
      AddTo(counts.targets[{key.first, name}], count);
    }
  }

  // Breadth first, so that most callers are known by the time that a function is reached.
  void GuessNewCallees() {
    std::unordered_map<Name, CurrentFunction*> waiting;
    std::vector<CurrentFunction*> callers;
    for (CurrentFunction& function : functions_) {
      if (!function.counts.edges.empty()) {
        callers.push_back(&function);
      } else if (IsNew(function.graph)) {
        waiting[function.graph.name] = &function;
      }
    }
    while (!callers.empty() && !waiting.empty()) {
      std::map<Name, Count> entries;
      for (const CurrentFunction* caller : std::exchange(callers, {})) {
        const std::vector<Count> blocks = BlockCounts(caller->graph.shape, caller->counts);
        for (const ShapeCall& call : caller->graph.shape.calls) {
          if (blocks[call.block] == 0 || !waiting.contains(call.callee)) continue;
          AddTo(entries[call.callee], blocks[call.block]);
        }
      }
      for (const auto& [name, count] : entries) {
        CurrentFunction* callee = callers.emplace_back(waiting.extract(name).mapped());
        callee->counts = GuessGraphCounts(*callee, count);
      }
    }
  }

  const GraphProfile& profile_;
  std::vector<Name> units_;
  std::span<CurrentFunction> functions_;
  std::unordered_map<Name, std::vector<Recorded>> recorded_;
  std::unordered_map<Name, Name> new_names_;
  AppliedWeights applied_;
};

}  // namespace

bool IsColdUnit(const GraphProfile& profile, std::string_view unit) {
  const std::vector<Name> units = StoredUnits(profile, unit);
  return !units.empty() &&
         std::ranges::none_of(units, [&](Name name) { return profile.units.at(name); });
}

AppliedWeights CountUnit(const GraphProfile& profile, std::string_view unit,
                         std::span<CurrentFunction> functions) {
  return UnitCounter(profile, unit, functions).Run();
}

}  // namespace fdo
