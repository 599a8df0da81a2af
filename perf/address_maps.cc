#include "perf/address_maps.h"

#include <algorithm>

namespace fdo {
namespace {

// A node lies above those of lower rank. Ranks that look random keep the tree shallow.
uint64_t RankOf(const AddressMaps::Piece& piece) {
  uint64_t bits = piece.range.begin;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return bits;
}

}  // namespace

AddressMaps::Version AddressMaps::Leaf(Piece piece) {
  if (piece.range.begin >= piece.range.end) return kEmpty;
  const Version leaf = nodes_.size();
  nodes_.push_back({piece, kEmpty, kEmpty, leaf, 1});
  return leaf;
}

AddressMaps::Version AddressMaps::WithChildren(Version node, Version left, Version right) {
  if (node < sealed_) {
    if (nodes_[node].left == left && nodes_[node].right == right) return node;
    node = Leaf(nodes_[node].piece);
  }
  const Version largest = std::ranges::max({nodes_[left].largest, node, nodes_[right].largest}, {},
                                           [&](Version i) { return nodes_[i].piece.range.size(); });
  nodes_[node] = {nodes_[node].piece, left, right, largest,
                  nodes_[left].size + 1 + nodes_[right].size};
  return node;
}

std::pair<AddressMaps::Version, AddressMaps::Version> AddressMaps::Split(Version map,
                                                                         uint64_t address) {
  if (map == kEmpty) return {kEmpty, kEmpty};
  const Node node = nodes_[map];
  if (node.piece.range.begin < address) {
    const auto [low, high] = Split(node.right, address);
    return {WithChildren(map, node.left, low), high};
  }
  const auto [low, high] = Split(node.left, address);
  return {low, WithChildren(map, high, node.right)};
}

AddressMaps::Version AddressMaps::Join(Version low, Version high) {
  if (low == kEmpty || high == kEmpty) return low == kEmpty ? high : low;
  const Node a = nodes_[low];
  const Node b = nodes_[high];
  return RankOf(a.piece) > RankOf(b.piece) ? WithChildren(low, a.left, Join(a.right, high))
                                           : WithChildren(high, Join(low, b.left), b.right);
}

AddressMaps::Version AddressMaps::Assign(Version map, AddressRange range,
                                         std::optional<uint64_t> value) {
  if (range.begin >= range.end) return map;
  const Piece* first = FirstAfter(map, range.begin);
  const bool is_free = first == nullptr || first->range.begin >= range.end;
  const bool is_set = !is_free && first->value == value && first->range.begin <= range.begin &&
                      first->range.end >= range.end;
  if (value ? is_set : is_free) return map;

  // What is left of the pieces that touch either end.
  Piece before{{range.begin, range.begin}};
  Piece after{{range.end, range.end}};
  if (const Piece* piece = range.begin == 0 ? nullptr : Find(map, range.begin - 1)) {
    before = {{piece->range.begin, range.begin}, piece->value};
  }
  if (const Piece* piece = Find(map, range.end)) {
    after = {{range.end, piece->range.end}, piece->value};
  }
  auto [low, rest] = Split(map, before.range.begin);
  const Version high = Split(rest, after.range.end).second;
  if (before.value == value) range.begin = std::exchange(before.range, {}).begin;
  if (after.value == value) range.end = std::exchange(after.range, {}).end;
  low = Join(low, Leaf(before));
  if (value) low = Join(low, Leaf({range, *value}));
  return Join(Join(low, Leaf(after)), high);
}

}  // namespace fdo
