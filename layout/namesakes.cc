#include "layout/namesakes.h"

#include <algorithm>
#include <unordered_map>

#include "symbolize/unit_names.h"

namespace fdo {
namespace {

struct Bearer {
  size_t binary;
  ElfAddress entry;
  std::string unit = {};
};
using Bearers = std::unordered_map<std::string, std::vector<Bearer>>;

// All functions that bear a name of a placed one. Those with no map are from another compiler, or
// from a unit that is built without the flags.
Bearers FindBearers(std::span<const PlacedBinary> binaries) {
  Bearers bearers;
  for (const PlacedBinary& binary : binaries) {
    for (const ListedFunction& function : binary.placed) {
      for (const std::string& name : function.names) bearers[name];
    }
  }
  for (size_t i = 0; i < binaries.size(); ++i) {
    for (const Function& function : binaries[i].symbols->functions()) {
      if (!std::ranges::binary_search(binaries[i].mapped, function.entry)) continue;
      for (const std::string& name : ListableNames(function)) {
        const auto found = bearers.find(name);
        if (found != bearers.end()) found->second.push_back({i, function.entry});
      }
    }
  }
  return bearers;
}

void NameUnits(std::span<const PlacedBinary> binaries, bool all, int jobs, Bearers& bearers) {
  for (size_t i = 0; i < binaries.size(); ++i) {
    std::vector<Bearer*> wanted;
    std::vector<ElfAddress> entries;
    for (auto& [name, namesakes] : bearers) {
      for (Bearer& bearer : namesakes) {
        if (bearer.binary != i || (!all && namesakes.size() == 1)) continue;
        wanted.push_back(&bearer);
        entries.push_back(bearer.entry);
      }
    }
    auto units = FindUnits(*binaries[i].binary, *binaries[i].symbols, std::move(entries), jobs);
    for (Bearer* bearer : wanted) {
      std::string_view unit = units[bearer->entry].name;
      while (unit.starts_with("./")) unit.remove_prefix(2);  // As clang compares them.
      if (IsListableUnit(unit)) bearer->unit = unit;
    }
  }
}

// Returns false if no name of the function stands for it alone.
bool KeepOwnNames(size_t binary, ElfAddress entry, const Bearers& bearers,
                  ListedFunction& function) {
  std::vector<std::string> own;
  for (const std::string& name : function.names) {
    const std::vector<Bearer>& namesakes = bearers.at(name);
    const std::string& unit = std::ranges::find_if(namesakes, [&](const Bearer& bearer) {
                                return bearer.binary == binary && bearer.entry == entry;
                              })->unit;
    if (namesakes.size() > 1 &&
        (unit.empty() || std::ranges::count(namesakes, unit, &Bearer::unit) > 1)) {
      continue;
    }
    own.push_back(name);
    if (!unit.empty()) function.unit = unit;
  }
  if (own.empty()) return false;
  function.names = std::move(own);
  return true;
}

}  // namespace

std::vector<std::string> ListableNames(const Function& function) {
  std::vector<std::string> names;
  const auto add = [&](std::string_view name) {
    if (IsListable(name) && std::ranges::count(names, name) == 0) names.emplace_back(name);
  };
  add(function.name);
  std::ranges::for_each(function.aliases, add);
  return names;
}

void TellNamesakesApart(std::span<PlacedBinary> binaries, bool names_all_units, int jobs,
                        Diagnostics& diagnostics) {
  Bearers bearers = FindBearers(binaries);
  NameUnits(binaries, names_all_units, jobs, bearers);
  std::vector<std::string_view> lost;
  for (size_t i = 0; i < binaries.size(); ++i) {
    for (size_t k = 0; k < binaries[i].placed.size(); ++k) {
      ListedFunction& function = binaries[i].placed[k];
      if (KeepOwnNames(i, binaries[i].entries[k], bearers, function)) continue;
      function.blocks.clear();
      function.has_cold_part = false;
      lost.push_back(function.names[0]);
    }
  }
  if (lost.empty()) return;
  diagnostics.Warn("no block order for ", Plural(lost.size(), "function"), " such as ",
                   Quote(lost[0]),
                   ", whose name another function has too; add -g or "
                   "-funique-internal-linkage-names to both builds");
}

}  // namespace fdo
