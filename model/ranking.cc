#include "model/ranking.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "model/summary.h"

namespace fdo {
namespace {

class Ranker {
 public:
  struct Entry : RankedFunction {
    size_t open_frames = 0;
  };

  void Add(const FunctionContext& context, const FunctionProfile& function) {
    AddTo(entries[context.function].entries, function.head);
    for (const CallerFrame& caller : context.callers) ++entries[caller.function].open_frames;
    const Count total = AddInstance(context.function, function);
    for (const CallerFrame& caller : context.callers) Leave(entries[caller.function], total);
  }

  std::unordered_map<Name, Entry> entries;

 private:
  // In a recursion only the outermost frame counts, since its total holds the others.
  static void Leave(Entry& entry, Count total) {
    if (--entry.open_frames == 0) AddTo(entry.total, total);
  }

  Count AddInstance(Name name, const FunctionProfile& function) {
    Entry& entry = entries[name];
    ++entry.open_frames;
    Count total = OwnTotal(function);
    AddTo(entry.self, total);
    for (const auto& [call, callee] : function.inlinees) {
      if ((callee.attributes & kDuplicatedIntoBase) == 0) {
        AddTo(total, AddInstance(call.callee, callee));
      } else if (entries[call.callee].open_frames == 0) {
        // The callee's own profile has these counts, so only its callers lack them.
        AddTo(total, callee.total);
      }
    }
    Leave(entry, total);
    return total;
  }
};

}  // namespace

Count OwnTotal(const FunctionProfile& function) {
  Count own = function.total;
  for (const auto& [call, callee] : function.inlinees) own -= std::min(own, callee.total);
  return own;
}

std::vector<RankedFunction> RankFunctions(const SourceProfile& profile) {
  Ranker ranker;
  for (const auto& [context, function] : profile.functions) ranker.Add(context, function);
  std::vector<RankedFunction> ranking;
  ranking.reserve(ranker.entries.size());
  for (const auto& [name, entry] : ranker.entries) ranking.emplace_back(entry).name = name;
  std::ranges::sort(ranking, [](const RankedFunction& a, const RankedFunction& b) {
    return std::tie(b.self, b.total, a.name) < std::tie(a.self, a.total, b.name);
  });
  double whole = 0;  // A Count could clamp.
  for (const RankedFunction& function : ranking) whole += static_cast<double>(function.self);
  for (RankedFunction& function : ranking) {
    function.self_share = static_cast<double>(function.self) / std::max(whole, 1.0);
    function.total_share = static_cast<double>(function.total) / std::max(whole, 1.0);
  }
  return ranking;
}

std::vector<FunctionShares> RankChanges(const Comparison& comparison) {
  std::map<std::string, FunctionShares> shares;
  for (const RankedFunction& function : RankFunctions(comparison.first.profile)) {
    shares[function.name].first = function.self_share;
  }
  for (const RankedFunction& function : RankFunctions(comparison.second.profile)) {
    shares[function.name].second = function.self_share;
  }
  std::vector<FunctionShares> changes;
  changes.reserve(shares.size());
  for (const auto& [name, both] : shares) {
    const auto plain = comparison.unhashed.find(name);
    changes.push_back(
        {plain == comparison.unhashed.end() ? name : plain->second, both.first, both.second});
  }
  // Rounded, so that equal changes stay equal.
  std::ranges::stable_sort(changes, std::greater(), [](const FunctionShares& each) {
    return std::pair(std::round(std::abs(each.first - each.second) * 1e12), each.first);
  });
  return changes;
}

}  // namespace fdo
