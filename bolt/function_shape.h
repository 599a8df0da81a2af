// A function's blocks as llvm-bolt numbers and hashes them. It uses a YAML profile as it stands
// only if the function's hash and number of blocks agree with its own, and every edge and call
// exists.
//
// The function's hash is of its opcodes' names. A block's has five parts, from the lowest bit:
//
//   16 bits  its offset in the function
//   16 bits  its "loose" hash, of its distinct mnemonics; blocks match only if this is equal
//   16 bits  a hash of its opcodes and operands
//    8 bits  the loose hashes of its predecessors
//    8 bits  the loose hashes of its successors

#ifndef FDO_BOLT_FUNCTION_SHAPE_H_
#define FDO_BOLT_FUNCTION_SHAPE_H_

#include <optional>
#include <vector>

#include "bolt/basic_blocks.h"
#include "code/disassembler.h"

namespace fdo {

struct ShapedBlock {
  uint32_t offset = 0;
  uint32_t index = 0;
  uint32_t instructions = 0;
  uint64_t hash = 0;
  bool is_landing_pad = false;
  std::vector<uint32_t> successors = {};
};

struct FunctionShape {
  uint64_t hash = 0;
  uint32_t block_count = 0;
  std::vector<ShapedBlock> blocks;  // By offset.
  std::vector<uint32_t> entries;    // The offsets of entry points besides 0, sorted.
  // Where BOLT allows a call count, sorted. Unknown, like the successors, for translated code.
  std::optional<std::vector<uint32_t>> calls;

  // Null if `offset` lies before all blocks.
  const ShapedBlock* BlockHolding(uint64_t offset) const;
};

FunctionShape ShapeOf(const Fragment& fragment, const FunctionBlocks& found, const Fragments& all,
                      const Disassembler& disassembler);

// That of the original function, from the fragments that BOLT made of it, the main one first.
FunctionShape ShapeOf(std::span<const TranslatedFragment* const> fragments);

}  // namespace fdo

#endif  // FDO_BOLT_FUNCTION_SHAPE_H_
