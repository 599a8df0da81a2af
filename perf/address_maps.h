// Every version of many maps from addresses to values, such as each process's after each mmap.
//
// A version is a balanced tree that shares all but a few paths with the version it was made from.
// So a change costs the logarithm of the number of pieces, and a fork costs nothing.

#ifndef FDO_PERF_ADDRESS_MAPS_H_
#define FDO_PERF_ADDRESS_MAPS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/address.h"

namespace fdo {

class AddressMaps {
 public:
  using Version = uint32_t;
  static constexpr Version kEmpty = 0;

  // Pieces are disjoint. Neighbours with one value are joined.
  struct Piece {
    AddressRange range;
    uint64_t value = 0;

    friend bool operator==(const Piece&, const Piece&) = default;
  };

  // `map` with `range` set to `value`, or cleared. This uses `map` up unless it is sealed.
  [[nodiscard]] Version Assign(Version map, AddressRange range, std::optional<uint64_t> value);

  // Makes all versions so far permanent.
  void Seal() { sealed_ = nodes_.size(); }

  // The lowest piece that ends after `address`. The pointer lasts until the next Assign.
  const Piece* FirstAfter(Version map, uint64_t address) const {
    const Piece* first = nullptr;
    while (map != kEmpty) {
      const Node& node = nodes_[map];
      if (address < node.piece.range.end) first = &node.piece;
      map = address < node.piece.range.end ? node.left : node.right;
    }
    return first;
  }

  const Piece* Find(Version map, uint64_t address) const {
    const Piece* piece = FirstAfter(map, address);
    return piece != nullptr && piece->range.begin <= address ? piece : nullptr;
  }

  size_t Size(Version map) const { return nodes_[map].size; }

  // Its range is empty if the map is.
  const Piece& Largest(Version map) const { return nodes_[nodes_[map].largest].piece; }

  // Whether each version means the same in both.
  friend bool operator==(const AddressMaps& a, const AddressMaps& b) {
    return a.nodes_ == b.nodes_;
  }

 private:
  struct Node {
    Piece piece;
    Version left = kEmpty;
    Version right = kEmpty;
    Version largest = kEmpty;
    uint32_t size = 0;

    friend bool operator==(const Node&, const Node&) = default;
  };

  Version Leaf(Piece piece);
  Version WithChildren(Version node, Version left, Version right);
  // Into the pieces that begin below `address` and the others.
  std::pair<Version, Version> Split(Version map, uint64_t address);
  Version Join(Version low, Version high);

  std::vector<Node> nodes_ = std::vector<Node>(1);
  size_t sealed_ = 1;
};

}  // namespace fdo

#endif  // FDO_PERF_ADDRESS_MAPS_H_
