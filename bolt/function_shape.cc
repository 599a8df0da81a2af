#include "bolt/function_shape.h"

#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "code/blocks.h"

namespace fdo {
namespace {

// What BOLT makes of an instruction as it disassembles it.
enum class Role : uint8_t {
  kOther,
  kDeleted,  // A jump to the padding behind the function becomes a no-op.
  kJump,
  kConditionalJump,
  kTailCall,
  kConditionalTailCall,
  kIndirectJump,
  kReturn,
  kTrap,
};

uint64_t Hash(std::string_view text) { return llvm::xxh3_64bits(llvm::StringRef(text)); }

// CityHash's reduction of 128 bits to 64.
uint64_t Fold(uint64_t low, uint64_t high) {
  const auto stir = [](uint64_t bits) {
    bits *= 0x9ddfea08eb382d69;
    return bits ^ bits >> 47;
  };
  return stir(high ^ stir(low ^ high)) * 0x9ddfea08eb382d69;
}

// The shortest little-endian form, of at least one byte.
void AppendOperand(uint64_t value, std::string& out) {
  do out += static_cast<char>(value);
  while ((value >>= 8) != 0);
}

// Since LLVM 19, the names of the opcodes that pick a lane of a vector have gained an "i".
bool LacksLaneSuffix(std::string_view opcode) {
  if (!opcode.ends_with("rr") && !opcode.ends_with("rm") && !opcode.ends_with("mr")) return false;
  if (opcode.starts_with('V')) opcode.remove_prefix(1);
  constexpr std::array<std::string_view, 5> kFamilies = {"PEXTR", "PINSR", "EXTRACT", "INSERT",
                                                         "PERM2"};
  return std::ranges::any_of(kFamilies,
                             [&](std::string_view name) { return opcode.starts_with(name); });
}

class Shaper {
 public:
  Shaper(const Fragment& fragment, const FunctionBlocks& found, const Fragments& all,
         const Disassembler& disassembler)
      : instructions_(fragment.instructions()),
        code_(fragment.code()),
        bytes_(all.elf().BytesAt(code_)),
        found_(found),
        jump_tables_(fragment.decoded->jump_tables),
        table_(all.table()),
        is_x86_(all.elf().architecture() != Architecture::kAArch64),
        disassembler_(disassembler) {}

  FunctionShape Run() && {
    FindBlocks();
    std::string opcodes;
    for (size_t id = 0; id < spans_.size(); ++id) HashBlock(id, opcodes);
    shape_.hash = Hash(opcodes);
    shape_.block_count = spans_.size();
    Connect();
    for (const ElfAddress entry : found_.entries) shape_.entries.push_back(entry - code_.begin);
    shape_.calls.emplace();
    for (const Instruction& instruction : instructions_) {
      const Role role = RoleOf(instruction);
      if (instruction.is_call() || (role >= Role::kTailCall && role <= Role::kIndirectJump)) {
        shape_.calls->push_back(instruction.address - code_.begin);
      }
    }
    return std::move(shape_);
  }

 private:
  Role RoleOf(const Instruction& instruction) const {
    if (instruction.flow == Flow::kIndirectJump) return Role::kIndirectJump;
    if (instruction.flow == Flow::kReturn) return Role::kReturn;
    if (instruction.flow == Flow::kTrap) return Role::kTrap;
    const bool always = instruction.flow == Flow::kJump;
    if (!always && instruction.flow != Flow::kConditionalJump) return Role::kOther;
    if (code_.Contains(instruction.target)) return always ? Role::kJump : Role::kConditionalJump;
    if (instruction.target == code_.end && table_.Find(code_.end) == nullptr) return Role::kDeleted;
    return always ? Role::kTailCall : Role::kConditionalTailCall;
  }

  bool JoinsBlockBefore(const BlockSpan& span) const {
    if (span.first == 0 || span.has_label) return false;
    const Role last = RoleOf(instructions_[span.first - 1]);
    return last == Role::kOther || last == Role::kDeleted ||
           (RoleOf(instructions_[span.first]) == Role::kJump &&
            (last == Role::kConditionalJump || last == Role::kTailCall || last == Role::kTrap));
  }

  void FindBlocks() {
    for (const BlockSpan& span : SplitIntoBlocks(instructions_, found_.labels)) {
      if (!JoinsBlockBefore(span)) spans_.push_back(span);
      spans_.back().end = span.end;
    }
    for (const BlockSpan& span : spans_) {
      const ElfAddress start = instructions_[span.first].address;
      shape_.blocks.push_back(
          {.offset = static_cast<uint32_t>(start - code_.begin),
           .index = static_cast<uint32_t>(shape_.blocks.size()),
           .instructions = span.end - span.first,
           .is_landing_pad = std::ranges::binary_search(found_.landing_pads, start)});
    }
  }

  const JumpTable* TableOf(const Instruction& jump) const {
    const auto found = std::ranges::find_if(jump_tables_, [&](const JumpTable& table) {
      return std::ranges::binary_search(table.jumps, jump.address);
    });
    return found == jump_tables_.end() ? nullptr : &*found;
  }

  bool IsCodeOrTable(ElfAddress address) const {
    return table_.Find(address) != nullptr ||
           std::ranges::binary_search(jump_tables_, address, {}, &JumpTable::address);
  }

  // BOLT gives x86's jumps one size, and marks tail calls by other opcodes. An indirect jump is one
  // if it has no table and follows an epilogue, or the function is one block.
  void Rename(const Instruction& instruction, Role role, bool is_epilogue) {
    if (role == Role::kDeleted) {
      text_ = {is_x86_ ? "NOOP" : "HINT", "", true};
    } else if (!is_x86_) {
      return;
    } else if (instruction.flow == Flow::kConditionalJump && text_.opcode.starts_with("JCC_")) {
      text_.opcode = "JCC_1";
    } else if (role == Role::kTailCall) {
      text_.opcode = "JMP_4";
    } else if (role == Role::kIndirectJump && !gave_up_ && TableOf(instruction) == nullptr) {
      gave_up_ = !is_epilogue && spans_.size() > 1;
      if (gave_up_) return;
      text_.opcode = text_.opcode.starts_with("JMP64m") ? "JMP32m" : "JMP32r";
      text_.mnemonic = "jmpl*";
    }
  }

  void HashBlock(size_t id, std::string& opcodes) {
    strict_.clear();
    mnemonics_.clear();
    bool is_epilogue = false;
    for (size_t i = spans_[id].first; i < spans_[id].end; ++i) {
      const Instruction& instruction = instructions_[i];
      const Role role = RoleOf(instruction);
      if (role == Role::kJump || instruction.flow == Flow::kInvalid) continue;
      disassembler_.Spell(bytes_.substr(instruction.address - code_.begin), instruction.address,
                          text_);
      is_epilogue |= text_.opcode == "POP64r" || text_.opcode == "LEAVE64";
      Rename(instruction, role, is_epilogue);
      const std::string_view suffix = LacksLaneSuffix(text_.opcode) ? "i" : "";
      StrAppend(opcodes, text_.opcode, suffix);
      StrAppend(strict_, text_.opcode, suffix);
      for (const auto& [value, is_address] : text_.operands) {
        if (!is_address || !IsCodeOrTable(value)) AppendOperand(value, strict_);
      }
      if (text_.is_no_op) continue;
      mnemonics_.push_back(instruction.flow == Flow::kConditionalJump ? "JMP" : text_.mnemonic);
    }
    std::ranges::sort(mnemonics_);
    mnemonics_.erase(std::ranges::unique(mnemonics_).begin(), mnemonics_.end());
    ShapedBlock& block = shape_.blocks[id];
    block.hash = (block.offset & 0xffff) | (Hash(strict_) & 0xffff) << 32;
    strict_.clear();
    for (const std::string_view mnemonic : mnemonics_) strict_ += mnemonic;
    loose_.push_back(Hash(strict_));
    block.hash |= (loose_.back() & 0xffff) << 16;
  }

  // The blocks that the instruction jumps to, in address order.
  void AppendTargets(const Instruction& jump, std::vector<uint32_t>& out) const {
    const auto add = [&](ElfAddress target) {
      const ShapedBlock* block =
          code_.Contains(target) ? shape_.BlockHolding(target - code_.begin) : nullptr;
      if (block != nullptr) out.push_back(block->index);
    };
    const Role role = RoleOf(jump);
    if (role == Role::kJump || role == Role::kConditionalJump) add(jump.target);
    const JumpTable* table = role == Role::kIndirectJump ? TableOf(jump) : nullptr;
    if (table == nullptr) return;
    std::ranges::for_each(table->targets, add);
    std::ranges::sort(out);
    out.erase(std::ranges::unique(out).begin(), out.end());
  }

  // The hashes of neighbours depend on the order of the edges: all jumps, then all fall-throughs.
  void Connect() {
    std::vector<ShapedBlock>& blocks = shape_.blocks;
    std::vector<uint64_t> of_predecessors(blocks.size());
    const auto precede = [&](uint32_t from, uint32_t to) {
      of_predecessors[to] = Fold(of_predecessors[to], loose_[from]);
    };
    for (ShapedBlock& block : blocks) {
      for (size_t i = spans_[block.index].first; i < spans_[block.index].end; ++i) {
        AppendTargets(instructions_[i], block.successors);
      }
      for (const uint32_t next : block.successors) precede(block.index, next);
    }
    for (uint32_t id = 0; id + 1 < blocks.size(); ++id) {
      const Role last = RoleOf(instructions_[spans_[id].end - 1]);
      if (last > Role::kDeleted && last != Role::kConditionalJump &&
          last != Role::kConditionalTailCall)
        continue;
      blocks[id].successors.push_back(id + 1);
      precede(id, id + 1);
    }
    for (ShapedBlock& block : blocks) {
      uint64_t of_successors = 0;
      for (const uint32_t next : block.successors)
        of_successors = Fold(of_successors, loose_[next]);
      block.hash |= (of_predecessors[block.index] & 0xff) << 48 | of_successors << 56;
    }
  }

  const std::vector<Instruction>& instructions_;
  AddressRange code_;
  std::string_view bytes_;
  const FunctionBlocks& found_;
  const std::vector<JumpTable>& jump_tables_;
  const FunctionTable& table_;
  bool is_x86_;
  const Disassembler& disassembler_;

  FunctionShape shape_;
  std::vector<BlockSpan> spans_;  // Parallel to the blocks, as is the next.
  std::vector<uint64_t> loose_;
  bool gave_up_ = false;  // BOLT leaves the jumps behind one that it cannot explain as they are.
  InstructionText text_;
  std::string strict_;
  std::vector<std::string_view> mnemonics_;
};

}  // namespace

const ShapedBlock* FunctionShape::BlockHolding(uint64_t offset) const {
  const auto after = std::ranges::upper_bound(blocks, offset, {}, &ShapedBlock::offset);
  return after == blocks.begin() ? nullptr : &after[-1];
}

FunctionShape ShapeOf(const Fragment& fragment, const FunctionBlocks& found, const Fragments& all,
                      const Disassembler& disassembler) {
  if (fragment.function->stub != nullptr || fragment.has_invalid_code) return {};
  return Shaper(fragment, found, all, disassembler).Run();
}

FunctionShape ShapeOf(std::span<const TranslatedFragment* const> fragments) {
  FunctionShape shape{
      fragments[0]->hash, fragments[0]->block_count, {}, fragments[0]->entry_points};
  for (const TranslatedFragment* fragment : fragments) {
    for (const TranslatedFragment::Entry& entry : fragment->entries) {
      if (!entry.is_branch)
        shape.blocks.push_back({entry.original, entry.block_index, 0, entry.block_hash});
    }
  }
  std::ranges::stable_sort(shape.blocks, {}, &ShapedBlock::offset);
  return shape;
}

}  // namespace fdo
