#include "rebase/count_mover.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "base/text.h"
#include "model/merge.h"
#include "model/scale.h"
#include "model/summary.h"
#include "model/walk.h"

namespace fdo {
namespace {

constexpr std::string_view kForeign = "is not in the old build";
constexpr std::string_view kGone = "has no match in the new build";
constexpr std::string_view kRewritten = "was rewritten";
constexpr std::string_view kLinesGone = "has lines that were removed or changed";

// The body counts of a function and of what is inlined in it.
Count SumOfCounts(const FunctionProfile& function) {
  if ((function.attributes & kDuplicatedIntoBase) != 0) return 0;
  Count sum = SelfCount(function);
  for (const auto& [call, callee] : function.inlinees) AddTo(sum, SumOfCounts(callee));
  return sum;
}

std::vector<Location> SitesOf(std::span<const Place> line, std::string_view stem) {
  std::vector<Location> sites;
  for (const Place& place : line) {
    const auto calls_it = [&](const OutlinedCall& call) { return call.callee == stem; };
    if (std::ranges::any_of(place.calls, calls_it)) sites.push_back(place.location);
  }
  return sites;
}

class CountMover {
 public:
  CountMover(const Correspondence& builds, const KeyRules& rules, MoveTally& tally)
      : builds_(builds), rules_(rules), tally_(tally) {}

  SourceProfile Move(const SourceProfile& profile) {
    SourceProfile out{
        .traits = profile.traits, .modules = profile.modules, .graphs = profile.graphs};
    for (const auto& [context, function] : profile.functions) {
      AddTo(tally_.all, SumOfCounts(function));
      const std::vector<FunctionId> ids = builds_.before.Resolve(context, function);
      if (!KeepOrDrop(context.function, function, ids)) continue;
      FunctionProfile moved = Move(context.function, function, ids, /*displaced=*/false);
      MoveOrAdd(out.functions[MoveContext(context, ids[0])], moved);
    }
    MoveSymbolList(profile.symbol_list, out);
    return out;
  }

 private:
  // A line of the old build with its place in the new one.
  struct MovedLine {
    const PlaceMap* map;
    uint32_t offset;
    std::span<const Place> before;
    std::span<const Place> after;
  };

  void Drop(Name name, Count count, std::string_view reason) {
    if (count == 0 || in_duplicate_) return;
    AddTo(tally_.dropped, count);
    DroppedCounts& dropped = tally_.drops[name];
    AddTo(dropped.count, count);
    if (count > dropped.largest_part) dropped = {dropped.count, reason, count};
  }

  void Tally(Count& sum, Count count) const { AddTo(sum, in_duplicate_ ? 0 : count); }

  bool Survives(FunctionId id) const {
    return builds_.successors[id] != kNoFunction && !builds_.maps[id].is_rewritten();
  }

  // Drops the counts unless the likeliest of the old functions `ids` survives.
  bool KeepOrDrop(Name name, const FunctionProfile& function, std::span<const FunctionId> ids) {
    if (ids.empty()) {
      Tally(tally_.foreign, SumOfCounts(function));
      Drop(name, SumOfCounts(function), kForeign);
    } else if (function.checksum != 0 && function.checksum != builds_.before[ids[0]].checksum) {
      Tally(tally_.misfits, SumOfCounts(function));
      Drop(name, SumOfCounts(function), "has another checksum in the old build");
    } else if (!Survives(ids[0])) {
      Drop(name, SumOfCounts(function),
           builds_.successors[ids[0]] == kNoFunction ? kGone : kRewritten);
    } else {
      return true;
    }
    return false;
  }

  Name NewName(Name name, FunctionId id) {
    const OutlinedFunction& before = builds_.before[id];
    const OutlinedFunction& after = builds_.after[builds_.successors[id]];
    if (rules_.keeps_spellings && before.name == after.name && StemOf(name) == StemOf(after.name)) {
      return name;
    }
    const Name spelled = rules_.name(after.declaration());
    if (StemOf(before.name) != StemOf(after.name)) tally_.renames.emplace(before.name, spelled);
    return spelled;
  }

  // Empty if the function is gone.
  Name NewNameOfTarget(Name name) {
    const auto [entry, is_new] = targets_.try_emplace(name);
    if (!is_new) return entry->second;
    const std::vector<FunctionId> ids = builds_.before.Resolve(name, {});
    if (!ids.empty() && builds_.successors[ids[0]] != kNoFunction) {
      return entry->second = NewName(name, ids[0]);
    }
    const std::string stem = builds_.NewStemOf(StemOf(name));
    return entry->second = stem == StemOf(name) ? name : Name(stem);
  }

  // Statics of one name share a profile, so a line goes with the first of them that has it.
  std::optional<MovedLine> MoveLine(std::span<const FunctionId> ids, uint32_t offset) const {
    const auto owner = std::ranges::find_if(
        ids, [&](FunctionId id) { return !builds_.before[id].PlacesOn(offset).empty(); });
    const FunctionId id = owner == ids.end() ? ids[0] : *owner;
    const std::optional<uint32_t> line =
        Survives(id) ? builds_.maps[id].Line(offset) : std::nullopt;
    if (!line) return std::nullopt;
    return MovedLine{&builds_.maps[id], *line, builds_.before[id].PlacesOn(offset),
                     builds_.after[builds_.successors[id]].PlacesOn(*line)};
  }

  std::vector<Location> Targets(const MovedLine& line, Location location) const {
    if (rules_.has_one_count_a_line || line.after.empty()) {
      return {{line.offset, location.discriminator}};
    }
    if (!rules_.had_one_count_a_line) {
      std::vector<Location> targets = line.map->Targets(location);
      for (Location& target : targets) target.offset = line.offset;
      return targets;
    }
    std::vector<Location> all;
    for (const Place& place : line.after) all.push_back(place.location);
    return all;
  }

  // The n-th call of a function on the old line is the n-th on the new one.
  Location MoveCallSite(const MovedLine& line, Location site, std::string_view old_stem,
                        std::string_view new_stem) const {
    if (rules_.has_one_count_a_line) return {line.offset, site.discriminator};
    const std::vector<Location> before = SitesOf(line.before, old_stem);
    const std::vector<Location> after = SitesOf(line.after, new_stem);
    const auto own = std::ranges::find(before, site);
    if (own != before.end() && before.size() == after.size()) return after[own - before.begin()];
    const std::vector<Location> targets = Targets(line, site);
    const auto both = std::ranges::find_first_of(targets, after);
    if (both != targets.end()) return *both;
    if (after.size() == 1 && before.size() <= 1) return after[0];
    return targets.empty() ? Location{line.offset, site.discriminator} : targets[0];
  }

  void MoveBody(Name name, const FunctionProfile& function, std::span<const FunctionId> ids,
                bool displaced, FunctionProfile& out) {
    SortedMapFiller<Location, LocationCounts> body(out.body);
    for (const auto& [location, counts] : function.body) {
      const std::optional<MovedLine> line = MoveLine(ids, location.offset);
      if (line ? line->before.empty() : builds_.before[ids[0]].PlacesOn(location.offset).empty()) {
        Tally(tally_.misfits, counts.count);
      }
      if (!line) {
        Drop(name, counts.count, kLinesGone);
        continue;
      }
      if (displaced || line->offset != location.offset) Tally(tally_.moved, counts.count);
      for (const Location target : Targets(*line, location)) {
        Count& count = body[target].count;
        count = std::max(count, counts.count);
      }
      for (const auto& [callee, calls] : counts.call_targets) {
        const Name target = NewNameOfTarget(callee);
        if (target.empty() || IsNoLongerCalled(*line, StemOf(callee), StemOf(target))) continue;
        LocationCounts& site = body[MoveCallSite(*line, location, StemOf(callee), StemOf(target))];
        AddTo(site.call_targets[target], calls);
        if (site.count == 0) site.count = counts.count;
      }
    }
    body.Finish();
  }

  static bool IsNoLongerCalled(const MovedLine& line, std::string_view old_stem,
                               std::string_view new_stem) {
    return !line.after.empty() && !SitesOf(line.before, old_stem).empty() &&
           SitesOf(line.after, new_stem).empty() &&
           std::ranges::none_of(line.after, &Place::calls_indirectly);
  }

  void MoveInlinee(Name caller, const InlinedCall& call, const FunctionProfile& callee,
                   std::span<const FunctionId> caller_ids, bool displaced, FunctionProfile& out) {
    const std::optional<MovedLine> line = MoveLine(caller_ids, call.location.offset);
    if (!line) return Drop(caller, SumOfCounts(callee), kLinesGone);
    const std::vector<FunctionId> ids = builds_.before.Resolve(call.callee, callee, line->before);
    if (!KeepOrDrop(call.callee, callee, ids)) return;
    const Location site =
        rules_.keeps_call_discriminators
            ? MoveCallSite(*line, call.location, StemOf(builds_.before[ids[0]].name),
                           StemOf(builds_.after[builds_.successors[ids[0]]].name))
            : Location{line->offset};
    const bool was_in_duplicate = in_duplicate_;
    in_duplicate_ |= (callee.attributes & kDuplicatedIntoBase) != 0;
    FunctionProfile moved =
        Move(call.callee, callee, ids, displaced || line->offset != call.location.offset);
    in_duplicate_ = was_in_duplicate;
    MoveOrAdd(out.inlinees[{site, NewName(call.callee, ids[0])}], moved);
  }

  FunctionProfile Move(Name name, const FunctionProfile& function, std::span<const FunctionId> ids,
                       bool displaced) {
    const OutlinedFunction& after = builds_.after[builds_.successors[ids[0]]];
    displaced |= builds_.before[ids[0]].name != after.name;
    FunctionProfile out{.head = function.head,
                        .checksum = function.checksum == 0 ? 0 : after.checksum,
                        .attributes = function.attributes,
                        .timestamp = function.timestamp};
    MoveBody(name, function, ids, displaced, out);
    for (const auto& [call, callee] : function.inlinees) {
      MoveInlinee(name, call, callee, ids, displaced, out);
    }
    out.total = TotalAfterMove(function, out);
    return out;
  }

  // LLVM's totals weigh counts by sizes that a profile does not hold, so they change in proportion.
  static Count TotalAfterMove(const FunctionProfile& before, const FunctionProfile& after) {
    const auto inlined = [](const FunctionProfile& function) {
      Count sum = 0;
      for (const auto& [call, callee] : function.inlinees) AddTo(sum, callee.total);
      return sum;
    };
    const Count old_inlined = inlined(before);
    if (old_inlined > before.total) return Scale{inlined(after), old_inlined}(before.total);
    const Count own = before.total - old_inlined;
    const Count self = SelfCount(before);
    return SaturatingAdd(self == 0 ? own : Scale{SelfCount(after), self}(own), inlined(after));
  }

  FunctionContext MoveContext(const FunctionContext& context, FunctionId id) {
    FunctionContext moved{NewName(context.function, id), MoveCallers(context.callers)};
    if (!rules_.keeps_files || context.file.empty()) return moved;
    moved.file = builds_.after[builds_.successors[id]].file;
    // GCC tells statics of one name apart only if their spellings differ as well.
    const size_t suffix = context.function.str().find(".lto_priv.");
    if (suffix != std::string::npos && moved.function != context.function) {
      moved.function = StrCat(moved.function, context.function.str().substr(suffix));
    }
    return moved;
  }

  // A context keeps the callers from the last frame that cannot be found on.
  std::vector<CallerFrame> MoveCallers(const std::vector<CallerFrame>& callers) {
    std::vector<CallerFrame> moved;
    for (const auto& [function, site] : callers) {
      const std::vector<FunctionId> ids = builds_.before.Resolve(function, {});
      const auto line =
          ids.empty() || !Survives(ids[0]) ? std::nullopt : MoveLine(ids, site.offset);
      if (!line) {
        moved.clear();
        continue;
      }
      const std::vector<Location> targets = Targets(*line, site);
      moved.push_back({NewName(function, ids[0]),
                       targets.empty() ? Location{line->offset, site.discriminator} : targets[0]});
    }
    return moved;
  }

  // clang takes a listed function with no profile to be cold, which one that lost its own is not.
  void MoveSymbolList(const std::set<std::string>& symbols, SourceProfile& out) {
    for (const std::string& symbol : symbols) {
      const Name name = NewNameOfTarget(symbol);
      if (name.empty() || (tally_.drops.contains(symbol) && !out.functions.contains({name}))) {
        continue;
      }
      out.symbol_list.insert(name);
    }
  }

  const Correspondence& builds_;
  const KeyRules& rules_;
  MoveTally& tally_;
  bool in_duplicate_ = false;  // These counts are tallied where the profile has them again.
  std::unordered_map<Name, Name> targets_;
};

}  // namespace

SourceProfile MoveCounts(const SourceProfile& profile, const Correspondence& builds,
                         const KeyRules& rules, MoveTally& tally) {
  return CountMover(builds, rules, tally).Move(profile);
}

}  // namespace fdo
