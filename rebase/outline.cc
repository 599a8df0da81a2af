#include "rebase/outline.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace fdo {

Declaration OutlinedFunction::declaration() const {
  return {.name = name,
          .origin_name = origin_name,
          .line = line,
          .file = file,
          .has_asm_label = has_asm_label};
}

std::span<const Place> OutlinedFunction::PlacesOn(uint32_t offset) const {
  const auto offset_of = [](const Place& place) { return place.location.offset; };
  return {std::ranges::lower_bound(places, offset, {}, offset_of),
          std::ranges::upper_bound(places, offset, {}, offset_of)};
}

bool Outline::HasSymbol(std::string_view stem) const {
  return std::ranges::binary_search(symbols, StableHash(stem));
}

std::string_view StemOf(std::string_view name) {
  if (name.starts_with('*')) name.remove_prefix(1);
  return name.substr(0, name.find('.', 1));
}

OutlineIndex::OutlineIndex(const Outline& outline) : outline_(outline) {
  for (FunctionId id = 0; id < outline.functions.size(); ++id) {
    const OutlinedFunction& function = outline.functions[id];
    by_stem_[StemOf(function.name)].push_back(id);
    if (!function.origin_name.empty()) by_origin_[StemOf(function.origin_name)].push_back(id);
  }
}

std::span<const FunctionId> OutlineIndex::WithStem(std::string_view stem) const {
  const auto found = by_stem_.find(stem);
  return found == by_stem_.end() ? std::span<const FunctionId>() : found->second;
}

std::vector<FunctionId> OutlineIndex::Resolve(Name name, const FunctionProfile& counts,
                                              std::span<const Place> site) const {
  const std::string_view stem = StemOf(name);
  std::span<const FunctionId> namesakes = WithStem(stem);
  if (const auto unified = by_origin_.find(stem);
      namesakes.empty() && unified != by_origin_.end()) {
    namesakes = unified->second;
  }
  if (namesakes.size() <= 1) return {namesakes.begin(), namesakes.end()};

  std::vector<FunctionId> found;
  for (const Place& place : site) {
    for (const OutlinedCall& call : place.calls) {
      if (std::ranges::binary_search(namesakes, call.function)) found.push_back(call.function);
    }
  }
  if (found.empty()) found.assign(namesakes.begin(), namesakes.end());
  std::vector<std::tuple<bool, bool, ptrdiff_t, FunctionId>> ranked;
  for (const FunctionId id : found) {
    const OutlinedFunction& function = (*this)[id];
    const auto misses = std::ranges::count_if(
        counts.body, [&](const auto& at) { return function.PlacesOn(at.first.offset).empty(); });
    ranked.emplace_back(function.checksum != counts.checksum, function.name != name, misses, id);
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, found.begin(), [](const auto& one) { return std::get<3>(one); });
  return found;
}

std::vector<FunctionId> OutlineIndex::Resolve(const FunctionContext& context,
                                              const FunctionProfile& counts) const {
  std::vector<FunctionId> ids = Resolve(context.function, counts);
  const auto is_elsewhere = [&](FunctionId id) {
    return (*this)[id].file != BaseName(context.file);
  };
  if (!context.file.empty() && !std::ranges::all_of(ids, is_elsewhere))
    std::erase_if(ids, is_elsewhere);
  return ids;
}

}  // namespace fdo
