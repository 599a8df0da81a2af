#include "gcc/inlining.h"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/text.h"
#include "gcc/dialect.h"
#include "model/merge.h"
#include "model/trim.h"
#include "model/walk.h"

namespace fdo {
namespace {

// An instance makes GCC inline the whole function however large, so only small parts get to stay.
constexpr size_t kLocationsOfSmallPart = 12;
// These two bound the instances that are made up, which could otherwise multiply at each level.
constexpr size_t kDeepestJoin = 3;
constexpr size_t kDeepestCompletion = 16;

// What the function would count if it were entered that often.
FunctionProfile ShareOf(FunctionProfile function, Count entries) {
  if (function.head > 0) ScaleCounts(function, {entries, function.head});
  ForEachInstance({}, function, [&](Name, FunctionProfile& instance) {
    for (auto& [location, counts] : instance.body) {
      counts.call_targets.EraseIf([](const auto& target) { return target.second == 0; });
    }
  });
  RecomputeTotals(function);
  return function;
}

// Removes `callee` from the targets of a call, and returns how often it was called.
Count TakeCalls(LocationCounts& counts, Name callee) {
  const auto* target = counts.call_targets.find(callee);
  if (target == counts.call_targets.end()) return 0;
  const Count calls = target->second;
  counts.call_targets.erase(target);
  return calls;
}

Count CallsAt(const FunctionProfile& function, const InlinedCall& call) {
  const auto position = function.body.find(call.location);
  if (position == function.body.end()) return 0;
  const auto target = position->second.call_targets.find(call.callee);
  return target == position->second.call_targets.end() ? 0 : target->second;
}

// The count of the first location that ran.
Count FirstCount(const FunctionProfile& function) {
  const auto position =
      std::ranges::find_if(function.body, [](const auto& at) { return at.second.count > 0; });
  return position == function.body.end() ? 0 : position->second.count;
}

size_t CountLocations(const FunctionProfile& function) {
  size_t locations = function.body.size();
  for (const auto& [call, callee] : function.inlinees) locations += CountLocations(callee);
  return locations;
}

// Returns an estimate of how often the function was entered from outside.
Count CountCallsIn(Name name, const std::unordered_set<Name>& ambiguous,
                   FunctionProfile& function) {
  std::vector<FunctionProfile> own_copies;
  for (auto entry = function.inlinees.begin(); entry != function.inlinees.end();) {
    auto& [call, callee] = *entry;
    // Its own zeros are enough to tell GCC that it never ran.
    if (callee.total == 0 && !callee.body.empty()) callee.inlinees.clear();
    const Count known = std::exchange(callee.head, 0);
    const Count estimate = CountCallsIn(call.callee, ambiguous, callee);
    const Count entries = known > 0 && callee.total > 0 ? known : estimate;
    // The halves of a split function meet on its declaration's line, where no call was written.
    if (entries > 0 && (call.callee != name || call.location.offset != 0)) {
      AddTo(callee.head, entries);
      Count& calls = function.body[call.location].count;
      if (calls == 0) calls = entries;
    }
    if (call.callee == name && (call.location.offset == 0 || !ambiguous.contains(name))) {
      own_copies.push_back(std::move(callee));
      entry = function.inlinees.erase(entry);
    } else {
      ++entry;
    }
  }
  const Count entries = FirstCount(function);
  for (const FunctionProfile& copy : own_copies) AddFunction(function, copy);
  return entries > 0 ? entries : FirstCount(function);
}

// Turns the instances that `chosen(caller, call)` picks back into calls, and moves their counts to
// the top level of `outlined`.
template <class Chosen>
void Outline(FunctionProfile& function, const Chosen& chosen, SourceProfile& outlined) {
  for (auto* entry = function.inlinees.begin(); entry != function.inlinees.end();) {
    auto& [call, callee] = *entry;
    Outline(callee, chosen, outlined);
    if (!chosen(function, call)) {
      ++entry;
      continue;
    }
    LocationCounts& position = function.body[call.location];
    if (callee.head > 0) AddTo(position.call_targets[call.callee], callee.head);
    AddFunction(outlined.functions[{call.callee}], callee);
    entry = function.inlinees.erase(entry);
  }
}

bool HasHotterRival(const FunctionProfile& caller, const InlinedCall& call) {
  const Count entries = caller.inlinees.at(call).head;
  if (const auto position = caller.body.find(call.location); position != caller.body.end()) {
    for (const auto& [target, calls] : position->second.call_targets) {
      if (target != call.callee && calls > entries) return true;
    }
  }
  for (auto rival = caller.inlinees.lower_bound({call.location, {}});
       rival != caller.inlinees.end() && rival->first.location == call.location; ++rival) {
    if (rival->second.head > entries) return true;
  }
  return false;
}

class PartJoiner {
 public:
  explicit PartJoiner(SourceProfile& profile) : profile_(profile) {}

  void Run() {
    TakeParts();
    SourceProfile headers;
    const auto is_large = [&](const FunctionProfile&, const InlinedCall& call) {
      const auto part = parts_.find(call.callee);
      return part != parts_.end() && !part->second.small;
    };
    for (auto& [context, function] : profile_.functions) Outline(function, is_large, headers);
    for (const Name name : order_) Outline(parts_[name].counts, is_large, headers);
    AddProfile(profile_, headers);
    for (auto& [context, function] : profile_.functions) Join(context.function, function);
    for (const Name name : order_) AddUnclaimedCounts(name, parts_[name]);
  }

 private:
  struct Part {
    FunctionProfile counts;
    bool small = false;
    bool joined = false;
    Count calls_without_header = 0;
  };

  void TakeParts() {
    for (auto entry = profile_.functions.begin(); entry != profile_.functions.end();) {
      if (const auto name = FunctionOfPart(entry->first.function)) {
        const bool small = CountLocations(entry->second) <= kLocationsOfSmallPart;
        parts_[*name] = {std::move(entry->second), small};
        order_.emplace_back(*name);
        entry = profile_.functions.erase(entry);
      } else {
        ++entry;
      }
    }
    std::ranges::sort(order_);
  }

  void Join(Name name, FunctionProfile& function) {
    for (auto& [call, callee] : function.inlinees) {
      if (callee.total > 0) Join(call.callee, callee);
    }
    const auto part = joining_ < kDeepestJoin ? parts_.find(name) : parts_.end();
    Count calls = 0;
    for (auto& [location, counts] : function.body) {
      if (counts.call_targets.empty()) continue;
      if (part != parts_.end()) AddTo(calls, TakeCalls(counts, StrCat(name, kSplitPartSuffix)));
      NameWholeFunctions(counts);
    }
    if (calls == 0) return;
    part->second.joined = true;
    FunctionProfile share = ShareOf(part->second.counts, calls);
    share.head = 0;
    ++joining_;
    Join(name, share);
    --joining_;
    AddFunction(function, share);
  }

  // Where a header left no code of its own, its caller seems to call the part.
  void NameWholeFunctions(LocationCounts& counts) {
    SortedMap<Name, Count> wholes;
    counts.call_targets.EraseIf([&](const auto& target) {
      const auto name = FunctionOfPart(target.first);
      if (!name) return false;
      const auto part = parts_.find(*name);
      if (part != parts_.end()) AddTo(part->second.calls_without_header, target.second);
      AddTo(wholes[*name], target.second);
      return true;
    });
    counts.call_targets.Merge(wholes, AddTo);
  }

  void AddUnclaimedCounts(Name name, const Part& part) {
    if (part.joined && part.calls_without_header == 0) return;
    FunctionProfile rest =
        part.joined ? ShareOf(part.counts, part.calls_without_header) : part.counts;
    Join(name, rest);
    AddFunction(profile_.functions[{name}], rest);
  }

  SourceProfile& profile_;
  std::unordered_map<Name, Part> parts_;  // By the whole function's name.
  std::vector<Name> order_;               // The same names, sorted.
  size_t joining_ = 0;
};

using InstancesByName = std::unordered_map<Name, std::vector<const FunctionProfile*>>;

void FindInstancesThatRan(const FunctionProfile& function, InstancesByName& instances) {
  for (const auto& [call, callee] : function.inlinees) {
    if (callee.total == 0) continue;
    instances[call.callee].push_back(&callee);
    FindInstancesThatRan(callee, instances);
  }
}

// GCC would inline them for every caller, though most callers did without.
void OutlineMinorityInstances(FunctionProfile& function) {
  function.inlinees.EraseIf([&](const auto& entry) {
    const auto& [call, callee] = entry;
    if (CallsAt(function, call) <= callee.head) return false;
    AddTo(function.body[call.location].call_targets[call.callee], callee.head);
    return true;
  });
}

class InstanceCompleter {
 public:
  explicit InstanceCompleter(const SourceProfile& profile) : profile_(profile) {}

  bool HasCallToInline(Name name, const FunctionProfile& function) const {
    if (function.total == 0) return false;
    for (const auto& [location, counts] : function.body) {
      for (const auto& [target, calls] : counts.call_targets) {
        if (ModelFor(name, function, {location, target}) != nullptr) return true;
      }
    }
    return std::ranges::any_of(function.inlinees, [&](const auto& entry) {
      return HasCallToInline(entry.first.callee, entry.second);
    });
  }

  void Complete(Name name, FunctionProfile& function) {
    if (function.total == 0 || stack_.size() == kDeepestCompletion) return;
    stack_.push_back(name);
    for (auto& [location, counts] : function.body) {
      counts.call_targets.EraseIf([&, &at = location](const auto& target) {
        return Inline(name, {at, target.first}, target.second, function);
      });
    }
    for (auto& [call, callee] : function.inlinees) Complete(call.callee, callee);
    stack_.pop_back();
  }

 private:
  static const FunctionProfile* InstanceAt(const FunctionProfile& function,
                                           const InlinedCall& call) {
    const auto found = function.inlinees.find(call);
    return found == function.inlinees.end() || found->second.head == 0 ? nullptr : &found->second;
  }

  // The instance of the call in this copy of its caller, or else in the caller's top level.
  const FunctionProfile* ModelFor(Name name, const FunctionProfile& function,
                                  const InlinedCall& call) const {
    if (const FunctionProfile* own = InstanceAt(function, call)) return own;
    const auto top = profile_.functions.find({name});
    return top == profile_.functions.end() ? nullptr : InstanceAt(top->second, call);
  }

  // Returns whether GCC will inline the call.
  bool Inline(Name name, const InlinedCall& call, Count calls, FunctionProfile& function) const {
    if (calls == 0 || std::ranges::find(stack_, call.callee) != stack_.end()) return false;
    const FunctionProfile* model = ModelFor(name, function, call);
    if (model == nullptr) return false;
    const FunctionProfile share = ShareOf(*model, calls);
    AddFunction(function.inlinees[call], share);
    return true;
  }

  const SourceProfile& profile_;
  std::vector<Name> stack_;
};

}  // namespace

void CountInlinedCalls(const std::string& name, const std::unordered_set<Name>& ambiguous,
                       FunctionProfile& function) {
  CountCallsIn(FunctionOfPart(name).value_or(name), ambiguous, function);
}

void EstimateEntries(FunctionProfile& function) {
  for (auto& [call, callee] : function.inlinees) {
    if (callee.total == 0) continue;
    EstimateEntries(callee);
    if (callee.head > 0) continue;
    // The first line may be that of a loop, and the call's line may have hotter code.
    const auto* site = function.body.find(call.location);
    const Count calls = site == function.body.end() ? 0 : site->second.count;
    callee.head = std::min(FirstCount(callee), calls == 0 ? kMaxCount : calls);
  }
}

void RejoinParts(SourceProfile& profile) { PartJoiner(profile).Run(); }

void OutlineColderRivals(SourceProfile& profile) {
  SourceProfile outlined;
  for (auto& [context, function] : profile.functions) Outline(function, HasHotterRival, outlined);
  AddProfile(profile, outlined);
  ForEachInstance(profile, [](Name, FunctionProfile& function) {
    for (const auto& [call, callee] : function.inlinees) {
      if (callee.head > 0) function.body[call.location].call_targets.clear();
    }
  });
}

void AddInstancesToTopLevel(const std::unordered_set<Name>& ambiguous, int jobs,
                            SourceProfile& profile) {
  InstancesByName by_name;
  for (const auto& [context, function] : profile.functions) FindInstancesThatRan(function, by_name);
  std::erase_if(by_name, [&](const auto& entry) { return ambiguous.contains(entry.first); });
  const std::vector<InstancesByName::value_type> instances(by_name.begin(), by_name.end());
  std::vector<SourceProfile> sums(jobs);
  ParallelFor(jobs, instances.size(), [&](size_t i, int worker) {
    FunctionProfile& sum = sums[worker].functions[{instances[i].first}];
    sum = *instances[i].second[0];
    for (const FunctionProfile* other : std::span(instances[i].second).subspan(1))
      AddFunction(sum, *other);
  });
  for (SourceProfile& some : sums) {
    profile.functions.merge(some.functions);
    AddProfile(profile, some);  // Those that the merge left, as they have a top level already.
  }
  ForEachFunction(profile, jobs,
                  [](Name, FunctionProfile& function) { OutlineMinorityInstances(function); });
}

void CompleteInstances(int jobs, SourceProfile& profile) {
  InstanceCompleter completer(profile);
  // One function's result is the next one's model, so only the search can be shared out.
  const auto functions = ListEntries(profile.functions);
  std::vector<char> is_incomplete(functions.size());
  ParallelFor(jobs, functions.size(), [&](size_t i, int) {
    is_incomplete[i] =
        completer.HasCallToInline(functions[i]->first.function, functions[i]->second);
  });
  for (size_t i = 0; i < functions.size(); ++i) {
    if (is_incomplete[i]) completer.Complete(functions[i]->first.function, functions[i]->second);
  }
}

}  // namespace fdo
