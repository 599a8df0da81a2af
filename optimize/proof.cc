#include "optimize/proof.h"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "formats/graph_trailer.h"
#include "formats/unit_record.h"
#include "launch/launch_profile.h"
#include "model/merge.h"
#include "model/walk.h"
#include "optimize/build_tree.h"
#include "rebase/build_match.h"
#include "rebase/outline.h"
#include "report/names.h"

namespace fdo {
namespace {

constexpr double kHotShare = 0.01;

struct Tally {
  double all = 0;
  double applied = 0;
};

using Applied = std::set<const LocationCounts*>;

std::span<const SourcePosition> SourcesOf(const std::string& name, const BuildMatch& match) {
  if (const auto all = match.namesakes.find(name); all != match.namesakes.end()) return all->second;
  const auto one = match.sources.find(name);
  if (one == match.sources.end()) return {};
  return {&one->second, 1};
}

// GCC names the lines that have counts, and the debug info says where each function starts.
Applied MatchLines(const SourceProfile& profile, const BuildMatch& match, const Remarks& remarks) {
  Applied applied;
  ForEachInstance(profile, [&](Name name, const FunctionProfile& function) {
    for (const auto& [file, line] : SourcesOf(name, match)) {
      for (const auto& [location, counts] : function.body) {
        const int64_t place = int64_t{line} + static_cast<int16_t>(location.offset);
        if (remarks.contains(StrCat(place, ' ', BaseName(file)))) applied.insert(&counts);
      }
    }
  });
  return applied;
}

// LLVM names the outermost function, a location and the count. That is one entry's, or the sum of
// several where calls that the recorded build had inlined now stay calls.
Applied MatchCounts(const SourceProfile& profile, const Remarks& remarks) {
  std::map<std::string_view, std::map<Location, std::vector<const LocationCounts*>>> entries;
  ForEachInstance(profile, [&](Name outer, const FunctionProfile& function) {
    auto& within = entries[outer];
    ForEachInstance(outer, function, [&](Name, const FunctionProfile& inner) {
      for (const auto& [location, counts] : inner.body) within[location].push_back(&counts);
    });
  });
  Applied applied;
  for (std::string_view remark : remarks) {
    const auto number = [&] { return ParseDecimal(TakeWord(remark)).value_or(0); };
    const Location location{static_cast<uint32_t>(number()), static_cast<uint32_t>(number())};
    Count rest = number();
    const std::string_view function = Trim(remark);
    const auto& alike = entries[function.substr(0, function.find(".llvm."))][location];
    const bool is_exact = std::ranges::count(alike, rest, &LocationCounts::count) > 0;
    for (const LocationCounts* counts : alike) {
      if (is_exact ? counts->count != rest : counts->count > rest) continue;
      if (applied.insert(counts).second && !is_exact) rest -= counts->count;
    }
  }
  return applied;
}

std::string LikelyCause(const std::string& name, const BuildMatch& match, const Remarks& remarks) {
  const auto stale = std::ranges::find(match.stale, name, &StaleFunction::name);
  if (stale != match.stale.end()) return StrCat("it ", stale->reason);
  if (!match.sources.empty() && SourcesOf(name, match).empty()) return "it is not in the build";
  if (remarks.empty()) return "the build does not optimise, or did not get the flags";
  return "it was compiled without the profile, as prebuilt libraries are, or inlined differently";
}

// The same for a function's clones, and for each form of a constructor.
std::string SourceName(std::string_view name) {
  name = StemOf(name);
  return Demangle(std::string(name.substr(0, name.find('.'))));
}

// By the SourceName of each symbol, the first archive that defines it.
std::map<std::string, std::string> FindDefinitions(const std::vector<std::string>& archives) {
  namespace object = llvm::object;
  std::map<std::string, std::string> definitions;
  for (const std::string& path : archives) {
    const auto file = llvm::expectedToOptional(object::createBinary(path));
    const auto* archive = file ? llvm::dyn_cast<object::Archive>(file->getBinary()) : nullptr;
    if (archive == nullptr) continue;
    llvm::Error error = llvm::Error::success();
    for (const object::Archive::Child& child : archive->children(error)) {
      const auto member = llvm::expectedToOptional(child.getAsBinary());
      const auto* code = member ? llvm::dyn_cast<object::ObjectFile>(member->get()) : nullptr;
      if (code == nullptr) continue;
      for (const object::SymbolRef symbol : code->symbols()) {
        const auto name = llvm::expectedToOptional(symbol.getName());
        if (name && llvm::expectedToOptional(symbol.getType()) == object::SymbolRef::ST_Function)
          definitions.try_emplace(SourceName(*name), path);
      }
    }
    llvm::consumeError(std::move(error));
  }
  return definitions;
}

// Code that fdo_cc did not compile has counts of lines, but neither graphs nor probes.
void AddCodeWithoutGraphs(const std::string& path, const std::vector<std::string>& archives,
                          Proof& proof) {
  Diagnostics unheard;
  const ProfileFile file = ReadProfile({path}, unheard);
  if (file.view.profile.traits.probe_based) return;
  std::set<std::string> with_graphs;
  for (const auto& [graph, counts] : file.view.profile.graphs.functions)
    with_graphs.insert(SourceName(graph.name.str()));
  std::optional<std::map<std::string, std::string>> definitions;
  double all = 0;
  std::map<std::string, double> without;  // By archive, or else by function.
  for (const auto& [context, function] : file.view.profile.functions) {
    all += function.total;
    const std::string name = SourceName(context.function.str());
    if (with_graphs.contains(name)) continue;
    if (!definitions) definitions = FindDefinitions(archives);
    without[definitions->contains(name) ? definitions->at(name) : name] += function.total;
  }
  double missed = 0;
  for (const auto& [name, count] : without) missed += count / std::max(all, 1.0);
  proof.applied *= 1 - missed;
  for (UnusedFunction& unused : proof.unused) unused.share *= 1 - missed;
  for (const auto& [name, count] : without) {
    if (count == 0 || count < kHotShare * all) continue;
    proof.unused.push_back(
        {name, count / all,
         IsArchiveName(name)
             ? "the build did not compile it again with optimisation; if it can, clean it in "
               "--build"
             : "it was recorded without fdo_cc, as prebuilt code is, or without optimisation"});
  }
  std::ranges::stable_sort(proof.unused, std::greater(), &UnusedFunction::share);
}

}  // namespace

Proof ProveUse(const std::string& profile, const std::vector<std::string>& binaries,
               const Remarks& remarks, int jobs) {
  Diagnostics unheard;
  ProfileFile file = ReadProfile({profile}, unheard);
  DropFiles(file.view.profile);
  const ProfileView& view = file.view;
  const BuildMatch match = MatchBuild(file, OpenBinaries({.paths = binaries}), jobs, unheard);
  const Applied applied = file.encoding.gcov ? MatchLines(view.profile, match, remarks)
                                             : MatchCounts(view.profile, remarks);

  Tally total;
  std::map<Name, Tally> functions;
  ForEachInstance(view.profile, [&](Name name, const FunctionProfile& function) {
    const bool got_counts = std::ranges::any_of(function.body, [&](const auto& entry) {
      return entry.second.count > 0 && applied.contains(&entry.second);
    });
    for (const auto& [location, counts] : function.body) {
      // The first line has no statement. Its count reaches the compiler as that of the entry.
      const bool is_used = applied.contains(&counts) || (got_counts && location.offset == 0);
      for (Tally* tally : {&total, &functions[name]}) {
        tally->all += counts.count;
        if (is_used) tally->applied += counts.count;
      }
    }
  });
  if (total.all == 0) return {};
  Proof proof{total.applied / total.all, match.share(), {}};
  for (const auto* entry : HeaviestFirst(functions, [](const Tally& tally) { return tally.all; })) {
    const auto& [name, tally] = *entry;
    if (tally.applied > 0 || tally.all < kHotShare * total.all) continue;
    proof.unused.push_back(
        {Demangle(name), tally.all / total.all, LikelyCause(name, match, remarks)});
  }
  return proof;
}

bool CarriesGraphs(const std::string& profile) {
  const MappedFile file(profile);
  std::string_view bytes = file.bytes();
  return !TakeGraphTrailer(bytes).empty();
}

Proof ProveLaunchedUse(const std::string& profile, const std::vector<std::string>& binaries,
                       const std::vector<std::string>& archives) {
  const LaunchProfile loaded = LoadLaunchProfile(profile, "");
  std::map<uint32_t, Count> applied;
  std::set<std::string, std::less<>> compiled;
  for (const Binary& binary : OpenBinaries({.paths = binaries})) {
    for (const UnitRecord& record : ParseUnitRecords(binary.SectionBytes(kRecordSection),
                                                     binary.path(), /*with_functions=*/false)) {
      if (record.profile_digest != loaded.digest) continue;
      compiled.emplace(BaseName(record.unit.str()));
      for (const auto& [index, part] : record.applied)
        applied[index] = std::max(applied[index], part);
    }
  }
  Tally total;
  std::map<Name, Tally> files;
  uint32_t index = 0;
  for (const auto& [graph, counts] : loaded.graphs.functions) {
    const Count weight = WeightOf(graph.shape, counts);
    const Count part = std::min(applied[index++], weight);
    for (Tally* tally : {&total, &files[graph.unit.empty() ? graph.file : graph.unit]}) {
      tally->all += weight;
      tally->applied += part;
    }
  }
  // fdo_cc gives the compiler only what fits.
  const double share = total.applied / std::max(total.all, 1.0);
  Proof proof{share, share, {}};
  const auto lost = [](const Tally& tally) { return tally.all - tally.applied; };
  for (const auto* entry : HeaviestFirst(files, lost)) {
    const auto& [file, tally] = *entry;
    if (lost(tally) <= kHotShare * total.all) break;
    const bool got_it = tally.applied > 0 || compiled.contains(BaseName(file.str()));
    proof.unused.push_back(
        {file, lost(tally) / total.all,
         got_it ? "its code has changed since it was recorded"
                : "it is not in --binary, or was not compiled again with optimisation"});
  }
  AddCodeWithoutGraphs(profile, archives, proof);
  return proof;
}

}  // namespace fdo
