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

template <class Key>
void Add(std::map<Key, FunctionProfile>& into, Key key, const FunctionProfile& function,
         Count weight) {
  std::string& name = NameIn(key);
  name.resize(std::min(name.size(), name.find(kMark)));
  auto [entry, added] = into.try_emplace(key);
  if (!added && entry->second.checksum != function.checksum) {
    StrAppend(name, kMark, function.checksum);
    entry = into.try_emplace(key).first;
  }
  AddOwnCounts(entry->second, function, weight);
  for (const auto& [call, callee] : function.inlinees) {
    Add(entry->second.inlinees, call, callee, weight);
  }
}

// Returns the total of what it dropped.
template <class Key>
Count KeepHeaviest(std::map<Key, FunctionProfile>& functions, std::set<std::string>& names) {
  Count dropped = 0;
  for (auto entry = functions.begin(); entry != functions.end();) {
    const size_t mark = NameIn(entry->first).find(kMark);
    if (mark == std::string::npos) {
      ++entry;
      continue;
    }
    auto other = functions.extract(entry++);
    NameIn(other.key()).resize(mark);
    names.insert(NameIn(other.key()));
    FunctionProfile& kept = functions[other.key()];
    FunctionProfile& rival = other.mapped();
    if (std::tie(kept.total, kept.checksum) < std::tie(rival.total, rival.checksum)) {
      std::swap(kept, rival);
    }
    AddTo(dropped, rival.total);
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

void AddVersion(std::map<InlinedCall, FunctionProfile>& into, InlinedCall call,
                const FunctionProfile& function, Count weight) {
  Add(into, std::move(call), function, weight);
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
