#include "model/branch_profile.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>

#include "base/text.h"

namespace fdo {
namespace {

// Old symbol index -> new.
using Renumbering = std::vector<uint32_t>;

auto Key(const BranchEdge& edge) {
  return std::tie(edge.from.symbol, edge.from.offset, edge.to.symbol, edge.to.offset);
}
auto Key(const PlaceSamples& samples) {
  return std::tie(samples.place.symbol, samples.place.offset);
}
constexpr auto kByKey = [](const auto& a, const auto& b) { return Key(a) < Key(b); };

Count Scaled(Count count, Count weight) {
  return std::min(SaturatingMultiply(count, weight), kMaxBranchCount);
}

// Neither term is above kMaxBranchCount, so the sum cannot wrap.
void AddClamped(Count& sum, Count count) { sum = std::min(sum + count, kMaxBranchCount); }

void Adjust(BranchEdge& edge, const Renumbering& numbers, Count weight) {
  edge = {{numbers[edge.from.symbol], edge.from.offset},
          {numbers[edge.to.symbol], edge.to.offset},
          Scaled(edge.count, weight),
          Scaled(edge.mispredicted, weight)};
}

void Adjust(PlaceSamples& samples, const Renumbering& numbers, Count weight) {
  samples = {{numbers[samples.place.symbol], samples.place.offset}, Scaled(samples.count, weight)};
}

template <class Entry>
void SumRepeats(std::vector<Entry>& sorted) {
  size_t kept = 0;
  for (const Entry& entry : sorted) {
    if (kept == 0 || Key(sorted[kept - 1]) != Key(entry)) {
      sorted[kept++] = entry;
      continue;
    }
    AddClamped(sorted[kept - 1].count, entry.count);
    if constexpr (std::is_same_v<Entry, BranchEdge>) {
      AddClamped(sorted[kept - 1].mispredicted, entry.mispredicted);
    }
  }
  sorted.resize(kept);
}

// Sorts `symbols` and drops repeats.
Renumbering SortSymbols(std::vector<BranchSymbol>& symbols) {
  std::vector<uint32_t> order(symbols.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) { return symbols[a] < symbols[b]; });
  Renumbering numbers(symbols.size());
  std::vector<BranchSymbol> sorted;
  for (const uint32_t old : order) {
    if (sorted.empty() || sorted.back() != symbols[old]) sorted.push_back(std::move(symbols[old]));
    numbers[old] = sorted.size() - 1;
  }
  symbols = std::move(sorted);
  return numbers;
}

template <class Entry>
void NormalizeEntries(std::vector<Entry>& entries, const Renumbering& numbers) {
  for (Entry& entry : entries) Adjust(entry, numbers, 1);
  if (!std::ranges::is_sorted(entries, kByKey)) std::ranges::sort(entries, kByKey);
  SumRepeats(entries);
}

struct SymbolUnion {
  Renumbering of_into;
  Renumbering of_from;
};

SymbolUnion UniteSymbols(std::vector<BranchSymbol>& into, std::span<const BranchSymbol> from) {
  SymbolUnion numbers;
  std::vector<BranchSymbol> united;
  united.reserve(std::max(into.size(), from.size()));
  for (size_t i = 0, j = 0; i < into.size() || j < from.size();) {
    const auto order = j == from.size()   ? std::strong_ordering::less
                       : i == into.size() ? std::strong_ordering::greater
                                          : into[i] <=> from[j];
    if (std::is_lteq(order)) numbers.of_into.push_back(united.size());
    if (std::is_gteq(order)) numbers.of_from.push_back(united.size());
    united.push_back(std::is_lteq(order) ? std::move(into[i]) : BranchSymbol(from[j]));
    i = numbers.of_into.size();
    j = numbers.of_from.size();
  }
  into = std::move(united);
  return numbers;
}

// Renumbering keeps the order of symbols, so both lists stay sorted.
template <class Entry>
bool AddEntries(std::vector<Entry>& into, const std::vector<Entry>& from,
                const SymbolUnion& numbers, Count weight) {
  const auto middle = std::ssize(into);
  for (Entry& entry : into) Adjust(entry, numbers.of_into, 1);
  for (const Entry& entry : from) Adjust(into.emplace_back(entry), numbers.of_from, weight);
  std::inplace_merge(into.begin(), into.begin() + middle, into.end(), kByKey);
  SumRepeats(into);
  return std::ranges::count(into, kMaxBranchCount, &Entry::count) > 0;
}

}  // namespace

void BranchProfile::Normalize() {
  const Renumbering numbers = SortSymbols(symbols);
  NormalizeEntries(edges, numbers);
  NormalizeEntries(samples, numbers);
  NormalizeEntries(memory_accesses, numbers);
}

std::string Describe(BranchTraits traits) {
  return StrCat(traits.plain_samples ? "plain samples (no_lbr)" : "branches",
                traits.translated ? " from an optimised binary (boltedcollection)" : "");
}

bool AddProfile(BranchProfile& into, const BranchProfile& from, Count weight) {
  into.events.insert(from.events.begin(), from.events.end());
  const SymbolUnion numbers = UniteSymbols(into.symbols, from.symbols);
  bool saturated = AddEntries(into.edges, from.edges, numbers, weight);
  saturated |= AddEntries(into.samples, from.samples, numbers, weight);
  saturated |= AddEntries(into.memory_accesses, from.memory_accesses, numbers, weight);
  return saturated;
}

}  // namespace fdo
