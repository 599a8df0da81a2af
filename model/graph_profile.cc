#include "model/graph_profile.h"

#include <zlib.h>

#include <algorithm>

#include "base/text.h"
#include "model/values.h"

namespace fdo {

std::span<const ShapeEdge> Shape::EdgesFrom(uint32_t block) const {
  return std::ranges::equal_range(edges, block, {}, &ShapeEdge::from);
}

std::span<const ShapeCall> Shape::CallsIn(uint32_t block) const {
  return std::ranges::equal_range(calls, block, {}, &ShapeCall::block);
}

void GraphCounts::Add(const GraphCounts& other, Count weight) {
  edges.resize(std::max(edges.size(), other.edges.size()));
  for (size_t i = 0; i < other.edges.size(); ++i) {
    AddTo(edges[i], SaturatingMultiply(other.edges[i], weight));
  }
  for (const auto& [key, count] : other.targets) {
    AddTo(targets[key], SaturatingMultiply(count, weight));
  }
  for (const auto& [key, count] : other.values)
    AddTo(values[key], SaturatingMultiply(count, weight));
  first_call = EarlierCall(first_call, other.first_call);
}

void GraphProfile::Add(const GraphProfile& other, Count weight) {
  for (const auto& [graph, counts] : other.functions) functions[graph].Add(counts, weight);
  for (const auto& [unit, ran] : other.units) units[unit] |= ran;
  known.insert(other.known.begin(), other.known.end());
}

uint32_t StableHash(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

uint32_t KnownHash(const FunctionGraph& function) {
  return StableHash(StrCat(function.name.str(), ' ', BaseName(function.unit)));
}

std::string ProgramName(std::string_view path) {
  std::string_view name = BaseName(path);
  // libtool links a program again under such a name to run it in place.
  if (name.starts_with("lt-")) name.remove_prefix(3);
  return std::string(name.substr(0, name.find('.', 1)));
}

std::vector<Count> BlockCounts(const Shape& shape, const GraphCounts& counts) {
  std::vector<Count> blocks(shape.blocks.size());
  for (size_t i = 0; i < counts.edges.size(); ++i) {
    AddTo(blocks[shape.edges[i].to], counts.edges[i]);
    if (shape.edges[i].from == 0) AddTo(blocks[0], counts.edges[i]);
  }
  return blocks;
}

Count SizeOfBody(const ShapeBlock& block) { return block.features.size(); }
Count SizeOfTest(const ShapeBlock& block) { return block.test.form == 0 ? 0 : 4; }

Count WeightOf(const Shape& shape, const GraphCounts& counts) {
  const std::vector<Count> blocks = BlockCounts(shape, counts);
  Count weight = blocks[0];
  for (size_t i = 0; i < blocks.size(); ++i) {
    const ShapeBlock& block = shape.blocks[i];
    AddTo(weight, SaturatingMultiply(blocks[i], SizeOfBody(block) + SizeOfTest(block)));
  }
  return weight;
}

}  // namespace fdo
