#include "model/rename.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MD5.h>

#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "model/function_cursor.h"
#include "model/versions.h"

namespace fdo {
namespace {

using Rename = std::function<std::string(const std::string&)>;

// Moves the function over if its key is free, as nearly all are.
template <class Map, class Key>
void Reinsert(Map& into, const Key& key, FunctionProfile& function) {
  const auto [entry, is_new] = into.try_emplace(key);
  if (is_new) {
    entry->second = std::move(function);
  } else {
    AddVersion(into, key, function);
  }
}

class Renamer {
 public:
  explicit Renamer(const Rename& rename) : rename_(rename) {}

  Name operator()(Name name) {
    const auto [entry, is_new] = renamed_.try_emplace(name);
    if (is_new) entry->second = rename_(name);
    return entry->second;
  }

  void RenameWithin(FunctionProfile& function) {
    for (auto& [location, counts] : function.body) {
      const auto old = std::exchange(counts.call_targets, {});
      CallTargetFiller targets(counts.call_targets);
      for (const auto& [target, calls] : old) AddTo(targets[(*this)(target)], calls);
      targets.Finish();
    }
    for (auto& [call, callee] : std::exchange(function.inlinees, {})) {
      RenameWithin(callee);
      Reinsert(function.inlinees, InlinedCall{call.location, (*this)(call.callee)}, callee);
    }
  }

 private:
  const Rename& rename_;
  std::unordered_map<Name, Name> renamed_;
};

}  // namespace

std::set<std::string> RenameFunctions(SourceProfile& profile, const Rename& rename) {
  Renamer renamer(rename);
  for (auto& [old, function] : std::exchange(profile.functions, {})) {
    FunctionContext context{renamer(old.function), old.callers, old.file};
    for (CallerFrame& caller : context.callers) caller.function = renamer(caller.function);
    renamer.RenameWithin(function);
    Reinsert(profile.functions, context, function);
  }
  return KeepHeaviestVersions(profile);
}

void RenameCalls(SourceProfile& profile, const Rename& rename) {
  Renamer renamer(rename);
  for (auto& [context, function] : profile.functions) renamer.RenameWithin(function);
}

bool IsMd5Name(std::string_view name) {
  return !name.starts_with('0') && ParseDecimal(name).has_value();
}

std::string Md5Name(const std::string& name) {
  return IsMd5Name(name) ? name : StrCat(llvm::MD5Hash(name));
}

}  // namespace fdo
