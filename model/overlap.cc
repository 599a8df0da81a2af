#include "model/overlap.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "model/merge.h"
#include "model/rename.h"
#include "model/walk.h"

namespace fdo {
namespace {

// Sums are kept as doubles, which cannot clamp.
double SumOfCounts(const SourceProfile& profile) {
  double sum = 0;
  ForEachInstance(profile, [&](const std::string&, const FunctionProfile& function) {
    for (const auto& [location, counts] : function.body) sum += static_cast<double>(counts.count);
  });
  return sum;
}

void AddShares(const ProfileView& view, double FunctionShares::* side,
               std::map<std::string, FunctionShares>& shares) {
  double all = 0;
  for (const auto& entry : view.profile.functions) all += static_cast<double>(entry.second.total);
  if (all == 0) Fail(view.path, ": has no counts to compare; record a longer run");
  for (const auto& [context, function] : view.profile.functions) {
    shares[context.function].*side += static_cast<double>(function.total) / all;
  }
}

class LocationOverlap {
 public:
  LocationOverlap(const SourceProfile& first, const SourceProfile& second)
      : first_sum_(SumOfCounts(first)), second_sum_(SumOfCounts(second)) {
    for (const auto& [context, function] : first.functions) {
      const auto other = second.functions.find(context);
      if (other != second.functions.end()) Add(context.function, function, other->second);
    }
  }

  double overlap = 0;
  std::set<std::string> mismatched;

 private:
  void Add(const std::string& name, const FunctionProfile& first, const FunctionProfile& second) {
    if (first.checksum != second.checksum) {
      mismatched.insert(name);
      return;
    }
    for (const auto& [location, counts] : first.body) {
      const auto other = second.body.find(location);
      if (other == second.body.end() || counts.count == 0 || other->second.count == 0) continue;
      overlap += std::min(static_cast<double>(counts.count) / first_sum_,
                          static_cast<double>(other->second.count) / second_sum_);
    }
    for (const auto& [call, callee] : first.inlinees) {
      const auto other = second.inlinees.find(call);
      if (other != second.inlinees.end()) Add(call.callee, callee, other->second);
    }
  }

  double first_sum_;
  double second_sum_;
};

// BOLT numbers local symbols, and instrumentation names their file.
std::string BareName(const std::string& name) {
  const std::string bare = name.substr(name.rfind(';') + 1);
  // In Rust's legacy names, two dots are part of a path.
  size_t end = bare.find_first_of("/.", 1);
  while (end != std::string::npos && bare.compare(end, 2, "..") == 0) {
    end = bare.find_first_of("/.", end + 2);
  }
  return bare.substr(0, end);
}

// A local symbol is "NAME/N" in a profile of the original binary, and "NAME/FILE/N" in one of the
// binary that BOLT made from it. The numbers count differently, so namesakes can only be added up.
void SpellLocalNamesAlike(SourceProfile& first, SourceProfile& second) {
  const auto symbol_of = [](const std::string& name) { return name.substr(0, name.find('/')); };
  // For each symbol, whether its names in each profile have a file.
  std::map<std::string, std::array<std::set<bool>, 2>> styles;
  for (const SourceProfile* profile : {&first, &second}) {
    for (const auto& [context, function] : profile->functions) {
      const auto slashes = std::ranges::count(context.function.str(), '/');
      if (slashes > 0)
        styles[symbol_of(context.function)][profile == &first ? 0 : 1].insert(slashes > 1);
    }
  }
  std::erase_if(styles, [](const auto& entry) {
    const auto& [a, b] = entry.second;
    return a.empty() || b.empty() || a == b;
  });
  if (styles.empty()) return;
  for (SourceProfile* profile : {&first, &second}) {
    RenameFunctions(*profile, [&](const std::string& name) {
      const std::string symbol = symbol_of(name);
      return symbol != name && styles.contains(symbol) ? symbol + "/*" : name;
    });
  }
}

// Returns the names behind the hashes that it made.
std::map<std::string, std::string> SpellNamesAlike(ProfileView& first, ProfileView& second) {
  std::map<std::string, std::string> names;
  const bool hashed = first.profile.traits.md5_names || second.profile.traits.md5_names;
  if (first.keyed_by_address() && first.keys == second.keys) {
    SpellLocalNamesAlike(first.profile, second.profile);
  }
  if (!hashed && first.keys == second.keys) return names;
  for (ProfileView* view : {&first, &second}) {
    if (view->profile.traits.md5_names) continue;
    RenameFunctions(view->profile, [&](const std::string& name) {
      return hashed ? names.try_emplace(Md5Name(name), name).first->first : BareName(name);
    });
  }
  return names;
}

}  // namespace

Comparison CompareProfiles(ProfileView first, ProfileView second, bool flatten,
                           Diagnostics& diagnostics) {
  const ProfileTraits a = first.profile.traits;
  const ProfileTraits b = second.profile.traits;
  if (!flatten && (a.context_sensitive != b.context_sensitive || a.pre_inlined != b.pre_inlined)) {
    diagnostics.Note("the profiles nest their functions differently, so they are flattened");
    flatten = true;
  }
  for (ProfileView* view : {&first, &second}) {
    if (flatten) view->profile = BySourceFunction(view->profile);
    if (first.totals_are_sums == second.totals_are_sums && first.keys == second.keys) continue;
    for (auto& [context, function] : view->profile.functions) RecomputeTotals(function);
  }
  std::map<std::string, std::string> unhashed = SpellNamesAlike(first, second);
  const auto readable = [&](const std::string& name) {
    const auto found = unhashed.find(name);
    return found == unhashed.end() ? name : found->second;
  };

  Comparison comparison;
  std::map<std::string, FunctionShares> shares;
  AddShares(first, &FunctionShares::first, shares);
  AddShares(second, &FunctionShares::second, shares);
  for (auto& [name, function] : shares) {
    comparison.function_overlap += std::min(function.first, function.second);
    function.name = readable(name);
    comparison.functions.push_back(std::move(function));
  }
  std::ranges::stable_sort(comparison.functions, std::greater(), [](const FunctionShares& each) {
    return std::pair(std::round(std::abs(each.first - each.second) * 1e12), each.first);
  });
  if (first.keys != second.keys) {
    diagnostics.Warn(first.path, " counts ", Describe(first.keys), " and ", second.path, " counts ",
                     Describe(second.keys), ", so only functions compare, and only roughly");
  } else {
    const LocationOverlap locations(first.profile, second.profile);
    comparison.location_overlap = locations.overlap;
    for (const std::string& name : locations.mismatched)
      comparison.mismatched.insert(readable(name));
  }
  comparison.first = std::move(first);
  comparison.second = std::move(second);
  comparison.unhashed = std::move(unhashed);
  return comparison;
}

}  // namespace fdo
