#include "symbolize/line_program.h"

#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

#include <algorithm>
#include <array>

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

namespace dwarf = llvm::dwarf;
using Table = llvm::DWARFDebugLine::LineTable;

// Steps over the common instructions without running them, and with no branch to mispredict.
//
// It is a finite automaton. A byte's row holds the next state for each state, in six bits, and a
// state is the position of its own bits. So one step is one shift.
class InstructionSkipper {
 public:
  explicit InstructionSkipper(const llvm::DWARFDebugLine::Prologue& header) {
    for (unsigned byte = 0; byte < rows_.size(); ++byte) {
      const auto on = [&](State from, State to) { rows_[byte] |= uint64_t{to} << from; };
      const bool sets_discriminator = byte == dwarf::DW_LNE_set_discriminator;
      on(kOpcode, byte == 0 ? kLength : byte >= header.OpcodeBase ? kOpcode : AfterStandard(byte));
      on(kNumber, byte < 0x80 ? kOpcode : kNumber);
      on(kOneByte, kOpcode);
      on(kTwoBytes, kOneByte);
      on(kLength, byte == 2 ? kExtendedOfTwo : byte == 3 ? kExtendedOfThree : kBackTwo);
      on(kExtendedOfTwo, sets_discriminator ? kOneByte : kBackThree);
      on(kExtendedOfThree, sets_discriminator ? kTwoBytes : kBackThree);
    }
  }

  // Where the first other instruction starts, or else the end.
  size_t Skip(std::string_view program, size_t at) const {
    uint64_t state = kOpcode;
    while (at < program.size()) {
      state = rows_[static_cast<uint8_t>(program[at++])] >> (state & 63);
      if ((state & 63) >= kBackOne) return at - 1 - ((state & 63) - kBackOne) / 6;
    }
    return at;
  }

 private:
  enum State : uint8_t {
    kOpcode = 0,
    kNumber = 6,
    kOneByte = 12,
    kTwoBytes = 18,
    kLength = 24,
    kExtendedOfTwo = 30,
    kExtendedOfThree = 36,
    kBackOne = 42,  // These stop, that many bytes into an instruction.
    kBackTwo = 48,
    kBackThree = 54,
  };

  static State AfterStandard(unsigned opcode) {
    if (opcode >= dwarf::DW_LNS_advance_pc && opcode <= dwarf::DW_LNS_set_column) return kNumber;
    if (opcode == dwarf::DW_LNS_fixed_advance_pc) return kTwoBytes;
    return opcode <= dwarf::DW_LNS_set_epilogue_begin ? kOpcode : kBackOne;
  }

  std::array<uint64_t, 256> rows_{};
};

// The state machine of DWARF 5, section 6.2, for machines with one operation an instruction.
class LineMachine {
 public:
  LineMachine(std::string_view program, std::endian order,
              const std::function<bool(AddressRange)>& keeps, Table& table)
      : program_(program),
        in_(program, "", order),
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
    RunTo(program_.size());
    return table_.Rows.size() == first_row_;
  }

  // Most of a C++ unit's sequences are of functions that were not sampled, or not even linked.
  void RunFor(std::vector<AddressRange> wanted) {
    std::vector<SequencePlace> places = FindSequences();
    std::ranges::stable_sort(places, {}, &SequencePlace::address);
    std::ranges::sort(wanted);
    auto done = places.begin();
    for (const AddressRange range : wanted) {
      const auto after =
          std::ranges::lower_bound(done, places.end(), range.end, {}, &SequencePlace::address);
      for (auto last = after; last != done;) {
        const ElfAddress address = last[-1].address;
        const auto first =
            std::ranges::lower_bound(done, last, address, {}, &SequencePlace::address);
        const size_t kept = table_.Sequences.size();
        for (const SequencePlace& place : std::span(first, last)) {
          in_.Seek(place.begin);
          RunTo(place.end);
        }
        if (address <= range.begin && table_.Sequences.size() > kept) break;
        last = first;
      }
      done = after;
    }
  }

 private:
  struct SequencePlace {
    ElfAddress address;  // Of its first row.
    size_t begin;
    size_t end;
  };

  // What a special opcode advances.
  struct Step {
    uint32_t bytes = 0;
    int32_t lines = 0;
  };

  std::vector<SequencePlace> FindSequences() {
    const InstructionSkipper skipper(header_);
    std::vector<SequencePlace> places;
    for (size_t begin = 0; !in_.at_end();) {
      RunInstruction();
      if (table_.Rows.size() == first_row_) continue;
      const ElfAddress address = table_.Rows.back().Address.Address;
      table_.Rows.pop_back();
      for (const size_t before = sequences_ended_; sequences_ended_ == before;) {
        in_.Seek(skipper.Skip(program_, in_.offset()));
        RunInstruction();
      }
      if (keeps_({address, address + 1})) places.push_back({address, begin, in_.offset()});
      begin = in_.offset();
    }
    return places;
  }

  void RunTo(size_t end) {
    while (in_.offset() < end) RunInstruction();
  }

  [[gnu::always_inline]] void RunInstruction() {
    const uint8_t opcode = in_.U8();
    if (opcode == 0) {
      RunExtended();
    } else if (opcode >= header_.OpcodeBase) {
      row_.Address.Address += steps_[opcode].bytes;
      row_.Line += steps_[opcode].lines;
      AddRow();
    } else {
      RunStandard(opcode);
    }
  }

  [[gnu::always_inline]] void AddRow() {
    table_.Rows.push_back(row_);
    row_.Discriminator = 0;
    row_.BasicBlock = row_.PrologueEnd = row_.EpilogueBegin = false;
  }

  [[gnu::always_inline]] void RunStandard(uint8_t opcode) {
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
    ++sequences_ended_;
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

  std::string_view program_;
  ByteCursor in_;
  std::endian order_;
  const std::function<bool(AddressRange)>& keeps_;
  Table& table_;
  const llvm::DWARFDebugLine::Prologue& header_;
  std::array<Step, 256> steps_;
  llvm::DWARFDebugLine::Row row_;
  size_t first_row_ = 0;  // Of the open sequence.
  size_t sequences_ended_ = 0;
};

// The format of the directories or of the files.
std::optional<std::vector<dwarf::Form>> ReadPathForms(const llvm::DWARFDataExtractor& data,
                                                      uint64_t& offset) {
  constexpr std::array kAllowed = {
      dwarf::DW_FORM_string,   dwarf::DW_FORM_line_strp,    dwarf::DW_FORM_strp,
      dwarf::DW_FORM_strp_sup, dwarf::DW_FORM_GNU_strp_alt, dwarf::DW_FORM_strx,
      dwarf::DW_FORM_strx1,    dwarf::DW_FORM_strx2,        dwarf::DW_FORM_strx3,
      dwarf::DW_FORM_strx4,    dwarf::DW_FORM_udata,        dwarf::DW_FORM_data1,
      dwarf::DW_FORM_data2,    dwarf::DW_FORM_data4,        dwarf::DW_FORM_data8,
      dwarf::DW_FORM_data16,   dwarf::DW_FORM_block};
  std::vector<dwarf::Form> forms(data.getU8(&offset));
  for (dwarf::Form& form : forms) {
    data.getULEB128(&offset);  // What the field holds.
    form = static_cast<dwarf::Form>(data.getULEB128(&offset));
    if (std::ranges::find(kAllowed, form) == kAllowed.end()) return std::nullopt;
  }
  return forms;
}

}  // namespace

bool HasKnownPathForms(const llvm::DWARFDataExtractor& data, uint64_t offset) {
  const dwarf::DwarfFormat format = data.getInitialLength(&offset).second;
  const dwarf::FormParams sizes{data.getU16(&offset), 8, format};
  if (sizes.Version < 5) return true;
  // Two sizes, the header's length and five parameters lie before the number of opcodes.
  offset += 2 + sizes.getDwarfOffsetByteSize() + 5;
  const uint8_t opcodes = data.getU8(&offset);
  offset += std::max(opcodes - 1, 0);
  const auto forms = ReadPathForms(data, offset);
  if (!forms) return false;
  for (uint64_t left = data.getULEB128(&offset); left > 0 && !forms->empty(); --left) {
    for (const dwarf::Form form : *forms) {
      const uint64_t before = offset;
      llvm::DWARFFormValue::skipValue(form, data, &offset, sizes);
      if (offset <= before || offset > data.size()) return false;
    }
  }
  return ReadPathForms(data, offset).has_value();
}

bool RunLineProgram(std::string_view program, std::endian order,
                    const std::function<bool(AddressRange)>& keeps, Table& table,
                    std::optional<std::vector<AddressRange>> wanted) {
  try {
    LineMachine machine(program, order, keeps, table);
    if (!wanted) return machine.Run();
    machine.RunFor(*std::move(wanted));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace fdo
