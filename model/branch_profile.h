// The model behind BOLT's .fdata: counts keyed by symbol and byte offset.
//
// A profile is normalized: its symbols and its three lists are sorted and free of repeats. So
// places compare as their names do, and adding two profiles is one linear pass.

#ifndef FDO_MODEL_BRANCH_PROFILE_H_
#define FDO_MODEL_BRANCH_PROFILE_H_

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/count.h"

namespace fdo {

// llvm-bolt reads counts as signed numbers, so they saturate here.
inline constexpr Count kMaxBranchCount = INT64_MAX;

// The name of every place outside the binary.
inline constexpr std::string_view kUnknownSymbol = "[unknown]";

// The values are those of the file. BOLT reads kLocal as kSymbol, and no longer writes it.
enum class SymbolKind : uint8_t { kNone, kSymbol, kLocal };

struct BranchSymbol {
  std::string name;  // Without escapes. A local symbol is "name/N" or "name/file.c/N".
  SymbolKind kind = SymbolKind::kSymbol;

  friend auto operator<=>(const BranchSymbol&, const BranchSymbol&) = default;
};

struct CodePlace {
  uint32_t symbol = 0;  // An index into BranchProfile::symbols.
  uint64_t offset = 0;

  friend auto operator<=>(const CodePlace&, const CodePlace&) = default;
};

// A taken branch, a call or a fall-through; or, among memory accesses, an instruction and its data.
struct BranchEdge {
  CodePlace from;
  CodePlace to;
  Count count = 0;
  Count mispredicted = 0;

  friend bool operator==(const BranchEdge&, const BranchEdge&) = default;
};

struct PlaceSamples {
  CodePlace place;
  Count count = 0;

  friend bool operator==(const PlaceSamples&, const PlaceSamples&) = default;
};

// Profiles can be added only if these are equal.
struct BranchTraits {
  bool plain_samples = false;  // "no_lbr": it has samples instead of edges.
  bool translated = false;     // "boltedcollection": recorded from a binary that BOLT optimised.

  friend bool operator==(const BranchTraits&, const BranchTraits&) = default;
};

struct BranchProfile {
  BranchTraits traits;
  std::set<std::string> events;  // Of plain samples. BOLT scales some events by block size.
  std::vector<BranchSymbol> symbols;
  std::vector<BranchEdge> edges;
  std::vector<PlaceSamples> samples;
  std::vector<BranchEdge> memory_accesses;

  bool empty() const { return edges.empty() && samples.empty() && memory_accesses.empty(); }

  // Call it after filling the vectors in any order. Symbols may repeat.
  void Normalize();

  friend bool operator==(const BranchProfile&, const BranchProfile&) = default;
};

// "branches", "plain samples (no_lbr) from an optimised binary (boltedcollection)" and so on.
std::string Describe(BranchTraits traits);

// Adds `from`, times `weight`, to `into`, and unites the events. Leaves the traits of `into` alone.
// Returns whether any count of the sum stands at kMaxBranchCount.
bool AddProfile(BranchProfile& into, const BranchProfile& from, Count weight = 1);

}  // namespace fdo

#endif  // FDO_MODEL_BRANCH_PROFILE_H_
