#include "code/blocks.h"

namespace fdo {
namespace {

bool FallsInto(const Instruction& last, const Instruction& next) {
  return (last.flow <= Flow::kConditionalJump || last.is_call()) && last.end() == next.address;
}

}  // namespace

std::vector<BlockSpan> SplitIntoBlocks(std::span<const Instruction> instructions,
                                       std::span<const ElfAddress> labels) {
  std::vector<BlockSpan> blocks;
  auto label = labels.begin();
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    while (label != labels.end() && *label < instructions[i].address) ++label;
    const bool has_label = label != labels.end() && *label == instructions[i].address;
    const bool follows = i > 0 && FallsInto(instructions[i - 1], instructions[i]);
    if (!follows || has_label || instructions[i - 1].flow == Flow::kConditionalJump) {
      blocks.push_back({i, i, has_label, follows});
    }
    blocks.back().end = i + 1;
  }
  return blocks;
}

}  // namespace fdo
