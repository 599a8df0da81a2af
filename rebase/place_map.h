// Where the locations of one function went between two builds.

#ifndef FDO_REBASE_PLACE_MAP_H_
#define FDO_REBASE_PLACE_MAP_H_

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "rebase/alignment.h"
#include "rebase/outline.h"

namespace fdo {

// One build's version of a function.
struct FunctionVersion {
  const OutlinedFunction& function;
  // Gives a callee the token that it has in the other build too, even if it was renamed.
  std::function<Token(const OutlinedCall&)> call_token;

  Signature SignatureOf(std::span<const Place> places) const;

  // A token counts once for each line that has it.
  Signature WholeSignature() const;
};

class PlaceMap {
 public:
  PlaceMap() = default;
  // Releases of a compiler number the discriminators of the same source differently.
  PlaceMap(const FunctionVersion& before, const FunctionVersion& after, Keying keying,
           bool same_compiler);

  // So little of the code is left that the old counts say nothing of the new.
  bool is_rewritten() const { return is_rewritten_; }

  // The new offset of a line or probe, unless it is gone or too uncertain.
  std::optional<uint32_t> Line(uint32_t offset) const;

  // The new locations that take the count of an old one. Its line must have a new offset.
  std::vector<Location> Targets(Location location) const;

  // The places of the new version that take no old count. Sorted.
  const std::vector<Location>& new_places() const { return new_places_; }

  // The old offset of a new line.
  std::optional<uint32_t> Source(uint32_t offset) const;

 private:
  class Builder;

  int64_t PositionOf(uint32_t offset) const;
  std::optional<uint32_t> Interpolate(uint32_t offset) const;

  Keying keying_ = Keying::kGccLines;
  bool keeps_all_ = false;
  bool is_rewritten_ = false;
  std::map<uint32_t, std::optional<uint32_t>> lines_;  // Every line of the old outline.
  std::map<uint32_t, uint32_t> sources_;
  std::vector<std::pair<int64_t, int64_t>> shifts_;  // By position, for the lines that kept order.
  // Only for the places whose discriminator does not simply stay.
  std::map<Location, std::vector<Location>> renumbered_;
  std::vector<Location> new_places_;
};

}  // namespace fdo

#endif  // FDO_REBASE_PLACE_MAP_H_
