#include "symbolize/line_program.h"

#include <array>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;
using Table = llvm::DWARFDebugLine::LineTable;

// The state machine of DWARF 5, section 6.2, for machines with one operation an instruction.
class LineMachine {
 public:
  LineMachine(std::string_view program, std::endian order,
              const std::function<bool(AddressRange)>& keeps, Table& table)
      : in_(program, "", order),
        order_(order),
        keeps_(keeps),
        table_(table),
        header_(table.Prologue),
        row_(header_.DefaultIsStmt != 0) {
    for (unsigned opcode = header_.OpcodeBase; opcode < 256 && header_.LineRange != 0; ++opcode) {
      const unsigned index = opcode - header_.OpcodeBase;
      steps_[opcode] = {index / header_.LineRange * header_.MinInstLength,
                        header_.LineBase + static_cast<int>(index % header_.LineRange)};
    }
  }

  // Returns whether the last sequence ended.
  bool Run() {
    const uint8_t first_special = header_.OpcodeBase;
    while (!in_.at_end()) {
      const uint8_t opcode = in_.U8();
      if (opcode == 0) {
        RunExtended();
      } else if (opcode >= first_special) {
        row_.Address.Address += steps_[opcode].bytes;
        row_.Line += steps_[opcode].lines;
        AddRow();
      } else {
        RunStandard(opcode);
      }
    }
    return table_.Rows.size() == first_row_;
  }

 private:
  // What a special opcode advances.
  struct Step {
    uint32_t bytes = 0;
    int32_t lines = 0;
  };

  void AddRow() {
    table_.Rows.push_back(row_);
    row_.Discriminator = 0;
    row_.BasicBlock = row_.PrologueEnd = row_.EpilogueBegin = false;
  }

  void RunStandard(uint8_t opcode) {
    switch (opcode) {
      case dwarf::DW_LNS_copy:
        return AddRow();
      case dwarf::DW_LNS_advance_pc:
        row_.Address.Address += in_.Uleb128() * header_.MinInstLength;
        return;
      case dwarf::DW_LNS_advance_line:
        row_.Line += static_cast<uint32_t>(in_.Sleb128());
        return;
      case dwarf::DW_LNS_set_file:
        row_.File = in_.Uleb128();
        return;
      case dwarf::DW_LNS_set_column:
        row_.Column = in_.Uleb128();
        return;
      case dwarf::DW_LNS_negate_stmt:
        row_.IsStmt = !row_.IsStmt;
        return;
      case dwarf::DW_LNS_set_basic_block:
        row_.BasicBlock = true;
        return;
      case dwarf::DW_LNS_const_add_pc:
        row_.Address.Address += steps_[255].bytes;
        return;
      case dwarf::DW_LNS_fixed_advance_pc:
        row_.Address.Address += in_.U16();
        return;
      case dwarf::DW_LNS_set_prologue_end:
        row_.PrologueEnd = true;
        return;
      case dwarf::DW_LNS_set_epilogue_begin:
        row_.EpilogueBegin = true;
        return;
      default:
        if (opcode > header_.StandardOpcodeLengths.size()) in_.FailDamaged("unknown opcode");
        for (int i = 0; i < header_.StandardOpcodeLengths[opcode - 1]; ++i) in_.Uleb128();
    }
  }

  void RunExtended() {
    ByteCursor operands(in_.Bytes(in_.Uleb128()), "", order_);
    if (operands.at_end()) return;  // Padding.
    const uint8_t opcode = operands.U8();
    if (opcode == dwarf::DW_LNE_set_discriminator) {
      row_.Discriminator = operands.Uleb128();
    } else if (opcode == dwarf::DW_LNE_set_address) {
      row_.Address.Address = operands.remaining() == 8 ? operands.U64() : operands.U32();
    } else if (opcode == dwarf::DW_LNE_end_sequence) {
      EndSequence();
    }
  }

  void EndSequence() {
    row_.EndSequence = true;
    AddRow();
    llvm::DWARFDebugLine::Sequence sequence;
    sequence.LowPC = table_.Rows[first_row_].Address.Address;
    sequence.HighPC = row_.Address.Address;
    sequence.FirstRowIndex = first_row_;
    sequence.LastRowIndex = table_.Rows.size();
    sequence.Empty = false;
    if (sequence.isValid() && keeps_({sequence.LowPC, sequence.HighPC})) {
      table_.Sequences.push_back(sequence);
      first_row_ = table_.Rows.size();
    }
    table_.Rows.erase(table_.Rows.begin() + first_row_, table_.Rows.end());
    row_.reset(header_.DefaultIsStmt != 0);
  }

  ByteCursor in_;
  std::endian order_;
  const std::function<bool(AddressRange)>& keeps_;
  Table& table_;
  const llvm::DWARFDebugLine::Prologue& header_;
  std::array<Step, 256> steps_;
  llvm::DWARFDebugLine::Row row_;
  size_t first_row_ = 0;  // Of the open sequence.
};

}  // namespace

bool RunLineProgram(std::string_view program, std::endian order,
                    const std::function<bool(AddressRange)>& keeps, Table& table) {
  try {
    return LineMachine(program, order, keeps, table).Run();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace fdo
