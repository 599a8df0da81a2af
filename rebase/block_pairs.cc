#include "rebase/block_pairs.h"

#include <algorithm>
#include <unordered_set>

#include "rebase/alignment.h"

namespace fdo {
namespace {

// A graph as the aligner takes it: the statements of each block, and then its test.
struct BlockSequence {
  explicit BlockSequence(const Shape& graph) : shape(graph) {
    for (uint32_t i = 2; i < shape.blocks.size(); ++i) {
      const ShapeBlock& block = shape.blocks[i];
      features.insert(block.features.begin(), block.features.end());
      features.insert(block.test.leaves.begin(), block.test.leaves.end());
      Add(i, false, {block.features.begin(), block.features.end()});
      if (block.test.form == 0) continue;
      // These tokens are no features, so that a test is never like a block's statements.
      std::vector<Token> tokens = {block.test.form | kCallToken};
      for (const Feature leaf : block.test.leaves) tokens.push_back(leaf | Token{1} << 16);
      Add(i, true, std::move(tokens));
    }
  }

  void Add(uint32_t block, bool is_test, std::vector<Token> tokens) {
    lines.push_back({static_cast<int64_t>(lines.size()), Signature(std::move(tokens))});
    parts.push_back({block, is_test});
  }

  std::vector<CodeLine> UnpairedLines() const {
    std::vector<CodeLine> left = lines;
    std::erase_if(left, [&](const CodeLine& line) { return parts[line.position].is_paired; });
    return left;
  }

  struct Part {
    uint32_t block;
    bool is_test;
    bool is_paired = false;
  };

  const Shape& shape;
  std::vector<CodeLine> lines;
  std::vector<Part> parts;
  std::unordered_set<Feature> features;
};

class BlockPairer {
 public:
  BlockPairer(const Shape& before, const Shape& now)
      : before_(before), now_(now), pairs_(now.blocks.size()), is_kept_(before.blocks.size()) {
    pairs_[0] = {.body = 0, .likeness = 1, .test = 0};
    pairs_[1] = {.body = 1};
  }

  std::vector<BlockPair> Run() {
    for (const LinePair pair : AlignLines(before_.lines, now_.lines)) Pair(pair.before, pair.after);
    const std::vector<CodeLine> olds = before_.UnpairedLines();
    const std::vector<CodeLine> news = now_.UnpairedLines();
    for (const LinePair pair : AlignMovedLines(olds, news)) {
      Pair(olds[pair.before].position, news[pair.after].position);
    }
    for (uint32_t block = 2; block < pairs_.size(); ++block) {
      if (now_.shape.blocks[block].test.form == 0) continue;
      BlockPair& pair = pairs_[block];
      if (pair.test == kUnpaired) pair.test = ReplacedTest(block);
      pair.test_has_changed = pair.test != kUnpaired && !AsksTheSame(pair.test, block);
    }
    return std::move(pairs_);
  }

 private:
  void Pair(size_t old_line, size_t new_line) {
    BlockSequence::Part& old_part = before_.parts[old_line];
    BlockSequence::Part& new_part = now_.parts[new_line];
    if (old_part.is_test != new_part.is_test) return;
    old_part.is_paired = new_part.is_paired = true;
    BlockPair& pair = pairs_[new_part.block];
    if (new_part.is_test) {
      pair.test = old_part.block;
      is_kept_[old_part.block] = true;
    } else {
      pair.body = old_part.block;
      pair.likeness = before_.lines[old_line].signature.Likeness(now_.lines[new_line].signature);
    }
  }

  // The test that is gone from between the same blocks, or from the end of the same one.
  uint32_t ReplacedTest(uint32_t block) {
    const auto is_gone = [&](uint32_t old) {
      return old != kUnpaired && before_.shape.blocks[old].test.form != 0 && !is_kept_[old];
    };
    if (is_gone(pairs_[block].body)) return pairs_[block].body;
    for (const ShapeEdge& edge : now_.shape.EdgesFrom(block)) {
      // A test's first arm follows it.
      const uint32_t arm = pairs_[edge.to].body;
      if (edge.to == block + 1 && arm != kUnpaired && arm > 0 && is_gone(arm - 1)) return arm - 1;
    }
    return kUnpaired;
  }

  // A variable may have been renamed, and an enumerator renumbered. Another bound is another test.
  bool AsksTheSame(uint32_t old_block, uint32_t new_block) const {
    const ShapeTest& old_test = before_.shape.blocks[old_block].test;
    const ShapeTest& new_test = now_.shape.blocks[new_block].test;
    if (old_test == new_test) return true;
    const auto is_respelled = [&](Feature old_leaf, Feature new_leaf) {
      const auto is_constant = [](Feature leaf) {
        return leaf >> kFeatureHashBits == static_cast<int>(FeatureKind::kConstant);
      };
      if (old_leaf == new_leaf) return true;
      if (is_constant(old_leaf) || is_constant(new_leaf)) {
        return is_constant(old_leaf) && is_constant(new_leaf) && !new_test.is_ordered;
      }
      return !now_.features.contains(old_leaf) && !before_.features.contains(new_leaf);
    };
    return old_test.form == new_test.form &&
           std::ranges::equal(old_test.leaves, new_test.leaves, is_respelled) &&
           !HasSwappedArms(old_block, new_block);
  }

  bool HasSwappedArms(uint32_t old_block, uint32_t new_block) const {
    for (const ShapeEdge& edge : now_.shape.EdgesFrom(new_block)) {
      for (const ShapeEdge& old_edge : before_.shape.EdgesFrom(old_block)) {
        if (pairs_[edge.to].body == old_edge.to && edge.kind != old_edge.kind) return true;
      }
    }
    return false;
  }

  BlockSequence before_;
  BlockSequence now_;
  std::vector<BlockPair> pairs_;
  std::vector<bool> is_kept_;  // The old block's test.
};

}  // namespace

std::vector<BlockPair> PairBlocks(const Shape& before, const Shape& now) {
  return BlockPairer(before, now).Run();
}

}  // namespace fdo
