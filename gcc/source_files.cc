#include "gcc/source_files.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "model/rename.h"
#include "symbolize/symbol_names.h"

namespace fdo {
namespace {

// Its counts may be those of a namesake in another file, of which only a symbol is left.
bool SharesItsCode(const SampledFunction& function) {
  return !function.source.folded.empty() ||
         std::ranges::any_of(function.function.aliases, [&](std::string_view alias) {
           return !alias.ends_with(".localalias") && !AreVariants(alias, function.function.name);
         });
}

}  // namespace

std::vector<ElfAddress> EntriesOfNamesakes(const SymbolMap& symbols,
                                           std::span<const ElfAddress> addresses) {
  std::unordered_set<std::string_view> names;
  for (const Function* hot : symbols.HotFunctions(addresses)) {
    names.insert(WithoutCloneSuffixes(hot->name));
  }
  std::vector<ElfAddress> entries;
  for (const Function& function : symbols.functions()) {
    if (names.contains(WithoutCloneSuffixes(function.name))) entries.push_back(function.entry);
  }
  return entries;
}

void SourceFiles::Learn(const SampledCode& code) {
  std::unordered_set<const SourceUnit*> units;
  for (const SampledFunction& function : code.functions()) {
    const Declaration& own = function.source.declaration();
    Definitions& known = by_name_[WithoutCloneSuffixes(own.name)];
    known.files_with_code.emplace(BaseName(own.file));
    if (own.file.empty() || SharesItsCode(function)) known.is_certain = false;
    for (const std::string_view alias : FoldedSymbols(function.function, own.name)) {
      by_name_[WithoutCloneSuffixes(alias)].is_certain = false;
    }
    if (!units.insert(function.source.unit.get()).second) continue;
    for (const Declaration& declaration : function.source.unit->declarations) {
      if (declaration.file.empty()) continue;
      by_name_[WithoutCloneSuffixes(declaration.name)].files.emplace(BaseName(declaration.file));
    }
  }
}

std::string SourceFiles::Spell(std::string_view name, const Definitions& known,
                               std::string_view file) {
  const auto found = known.files.find(file);
  if (!known.has_namesakes() || found == known.files.end()) return std::string(name);
  return StrCat(name, ".lto_priv.", std::distance(known.files.begin(), found));
}

std::string SourceFiles::DistinctName(std::string_view name, std::string_view file) const {
  const auto known = by_name_.find(name);
  return known == by_name_.end() ? std::string(name) : Spell(name, known->second, BaseName(file));
}

void SourceFiles::Attach(SourceProfile& profile) const {
  std::unordered_map<Name, Name> plain;
  for (const auto& [name, known] : by_name_) {
    if (!known.is_certain || known.files_with_code.empty()) continue;
    for (const std::string& file : known.files) {
      const Name spelling = Spell(name, known, file);
      if (known.has_namesakes()) plain[spelling] = name;
      if (auto entry = profile.functions.extract({spelling})) {
        entry.key().file = file;
        profile.functions.insert(std::move(entry));
      } else if (known.has_namesakes() && known.files_with_code.contains(file)) {
        profile.functions[{.function = spelling, .file = file}];
      }
    }
  }
  if (plain.empty()) return;
  RenameCalls(profile,
              [&](const std::string& name) { return plain.try_emplace(name, name).first->second; });
}

}  // namespace fdo
