#include "model/versions.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "model/merge.h"

namespace fdo {
namespace {

// No format lets a name hold this.
constexpr char kMark = '\0';

auto& NameIn(auto& key) {
  if constexpr (requires { key.callee; }) {
    return key.callee;
  } else {
    return key.function;
  }
}

bool IsMarked(Name name) { return name.str().find(kMark) != std::string::npos; }

Name Unmarked(Name name) {
  return IsMarked(name) ? Name(name.str().substr(0, name.str().find(kMark))) : name;
}

template <class Map, class Key>
void Add(Map& into, Key key, const FunctionProfile& function, Count weight) {
  Name& name = NameIn(key);
  name = Unmarked(name);
  auto [entry, added] = into.try_emplace(key);
  if (!added && entry->second.checksum != function.checksum) {
    name = StrCat(name, kMark, function.checksum);
    entry = into.try_emplace(key).first;
  }
  AddOwnCounts(entry->second, function, weight);
  for (const auto& [call, callee] : function.inlinees) {
    Add(entry->second.inlinees, call, callee, weight);
  }
}

// Returns the total of what it dropped.
template <class Map>
Count KeepHeaviest(Map& functions, std::set<std::string>& names) {
  Count dropped = 0;
  for (auto entry = functions.begin(); entry != functions.end();) {
    if (!IsMarked(NameIn(entry->first))) {
      ++entry;
      continue;
    }
    auto key = entry->first;
    NameIn(key) = Unmarked(NameIn(key));
    names.insert(NameIn(key));
    FunctionProfile& kept = functions.find(key)->second;
    FunctionProfile& rival = entry->second;
    if (std::tie(kept.total, kept.checksum) < std::tie(rival.total, rival.checksum)) {
      std::swap(kept, rival);
    }
    AddTo(dropped, rival.total);
    entry = functions.erase(entry);
  }
  for (auto& [key, function] : functions) {
    const Count below = KeepHeaviest(function.inlinees, names);
    function.total -= std::min(function.total, below);
    AddTo(dropped, below);
  }
  return dropped;
}

}  // namespace

void AddVersion(std::map<FunctionContext, FunctionProfile>& into, FunctionContext context,
                const FunctionProfile& function, Count weight) {
  Add(into, std::move(context), function, weight);
}

void AddVersion(SortedMap<InlinedCall, FunctionProfile>& into, InlinedCall call,
                const FunctionProfile& function, Count weight) {
  Add(into, call, function, weight);
}

std::set<std::string> KeepHeaviestVersions(SourceProfile& profile) {
  std::set<std::string> names;
  KeepHeaviest(profile.functions, names);
  return names;
}

void WarnOfMismatches(const std::set<std::string>& names, std::string_view what,
                      std::string_view consequence, Diagnostics& diagnostics) {
  constexpr size_t kMostListed = 50;
  if (names.empty()) return;
  size_t listed = 0;
  for (const std::string& name : names) {
    if (++listed > kMostListed) break;
    diagnostics.Warn(Printable(name), ": ", what, " mismatch");
  }
  diagnostics.Warn(
      "the inputs come from different builds, which differ in ", Plural(names.size(), "function"),
      names.size() > kMostListed ? StrCat(" (", kMostListed, " listed)") : "", "; ", consequence);
}

}  // namespace fdo
