#include "model/rename.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MD5.h>

#include <utility>

#include "base/text.h"
#include "model/versions.h"

namespace fdo {
namespace {

using Rename = std::function<std::string(const std::string&)>;

// Moves the entry over if its key is free, as nearly all are.
template <class Map>
void Reinsert(Map& into, typename Map::node_type node) {
  const auto result = into.insert(std::move(node));
  if (!result.inserted) AddVersion(into, result.node.key(), result.node.mapped());
}

void RenameWithin(FunctionProfile& function, const Rename& rename) {
  for (auto& [location, counts] : function.body) {
    for (const auto& [target, calls] : std::exchange(counts.call_targets, {})) {
      AddTo(counts.call_targets[rename(target)], calls);
    }
  }
  for (auto old = std::exchange(function.inlinees, {}); !old.empty();) {
    auto node = old.extract(old.begin());
    node.key().callee = rename(node.key().callee);
    RenameWithin(node.mapped(), rename);
    Reinsert(function.inlinees, std::move(node));
  }
}

}  // namespace

std::set<std::string> RenameFunctions(SourceProfile& profile, const Rename& rename) {
  for (auto old = std::exchange(profile.functions, {}); !old.empty();) {
    auto node = old.extract(old.begin());
    node.key().function = rename(node.key().function);
    for (CallerFrame& caller : node.key().callers) caller.function = rename(caller.function);
    RenameWithin(node.mapped(), rename);
    Reinsert(profile.functions, std::move(node));
  }
  return KeepHeaviestVersions(profile);
}

bool IsMd5Name(std::string_view name) {
  return !name.starts_with('0') && ParseDecimal(name).has_value();
}

std::string Md5Name(const std::string& name) {
  return IsMd5Name(name) ? name : StrCat(llvm::MD5Hash(name));
}

}  // namespace fdo
