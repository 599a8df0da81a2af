// An outline: the little of a build that is needed to find its code again in another build.
//
// It lists functions of the source, each with all its copies in the binary taken together. A place
// is one location of a function, as a profile keys it, with what the code there does and calls.

#ifndef FDO_REBASE_OUTLINE_H_
#define FDO_REBASE_OUTLINE_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph_profile.h"
#include "model/source_profile.h"
#include "symbolize/source_map.h"

namespace fdo {

using FunctionId = uint32_t;
inline constexpr FunctionId kNoFunction = UINT32_MAX;

// What a profile's locations and names follow.
enum class Keying : uint8_t { kGccLines, kLlvmLines, kProbes };

struct OutlinedCall {
  Name callee;                        // A stem.
  FunctionId function = kNoFunction;  // The callee, if the outline has it.
  bool inlined = false;

  friend auto operator<=>(const OutlinedCall&, const OutlinedCall&) = default;
};

struct Place {
  Location location;
  std::vector<Feature> features = {};  // Sorted.
  std::vector<OutlinedCall> calls = {};
  bool calls_indirectly = false;  // Or jumps through a pointer.

  friend bool operator==(const Place&, const Place&) = default;
};

struct OutlinedFunction {
  // As in a Declaration, but `file` has no directory.
  Name name;
  Name origin_name = {};
  Name file = {};
  uint32_t line = 0;
  bool has_asm_label = false;

  uint64_t checksum = 0;           // Of its pseudo probes.
  std::vector<Place> places = {};  // Sorted by location.

  Declaration declaration() const;
  std::span<const Place> PlacesOn(uint32_t offset) const;

  friend bool operator==(const OutlinedFunction&, const OutlinedFunction&) = default;
};

struct Outline {
  Keying keying = Keying::kGccLines;
  Compiler compiler;              // That of most of the functions.
  uint64_t profile_digest = 0;    // Of the file that it was written beside.
  std::vector<uint32_t> symbols;  // The sorted hashes of all stems in the symbol tables.
  std::vector<OutlinedFunction> functions;

  bool HasSymbol(std::string_view stem) const;

  friend bool operator==(const Outline&, const Outline&) = default;
};

// A name without what compilers put around it: GCC's star, and suffixes such as .isra.0.
std::string_view StemOf(std::string_view name);

// Finds the functions that a profile's names stand for.
class OutlineIndex {
 public:
  explicit OutlineIndex(const Outline& outline);

  const Outline& outline() const { return outline_; }
  const OutlinedFunction& operator[](FunctionId id) const { return outline_.functions[id]; }

  // Statics and lambdas can share a stem.
  std::span<const FunctionId> WithStem(std::string_view stem) const;

  // Whether the build has a function of this stem, outlined or not.
  bool Knows(std::string_view stem) const {
    return !WithStem(stem).empty() || outline_.HasSymbol(stem);
  }

  // The functions that `counts` may belong to, the likeliest first. For inlined counts, `site` has
  // the places on the line of the call.
  std::vector<FunctionId> Resolve(Name name, const FunctionProfile& counts,
                                  std::span<const Place> site = {}) const;
  std::vector<FunctionId> Resolve(const FunctionContext& context,
                                  const FunctionProfile& counts) const;

 private:
  using Table = std::unordered_map<std::string_view, std::vector<FunctionId>>;

  const Outline& outline_;
  Table by_stem_;
  Table by_origin_;
};

}  // namespace fdo

#endif  // FDO_REBASE_OUTLINE_H_
