#include "record/x86/translator.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/byte_cursor.h"
#include "record/x86/next_instruction.h"
#include "record/x86/value_sites.h"

namespace fdo {
namespace {

using Encoding = X86Instruction::Encoding;

constexpr uint8_t kSaved = offsetof(Machine, saved);
constexpr uint8_t kSecondSaved = kSaved + 8;
constexpr uint8_t kThirdSaved = offsetof(Machine, page_offset);  // Free between the helpers.
constexpr uint8_t kStackPointer = offsetof(Machine, stack_pointer);

// A register that the instruction does not name. These three need no REX prefix, which would
// change the meaning of AH to BH, and no instruction with a ModRM operand implies rsi or rdi.
uint8_t FreeRegister(const X86Instruction& in) {
  for (const uint8_t candidate : {kRsi, kRdi}) {
    const bool named = (in.reg & 7) == candidate ||
                       (in.encoding != Encoding::kLegacy && (in.vvvv & 7) == candidate);
    if (!named) return candidate;
  }
  return kRbx;
}

// It errs towards yes, as the fields may also name a vector register or extend the opcode.
bool MayNameStackPointer(const X86Instruction& in) {
  return in.reg == kRsp || in.rm == kRsp || in.vvvv == kRsp;
}

// The instruction with [`pointer` + one byte of displacement] as its memory operand.
std::string WithOperand(const X86Instruction& in, uint8_t pointer, int8_t displacement) {
  std::string out;
  for (const char prefix : in.bytes.substr(0, in.prefix_size)) {
    if (prefix != 0x64 && prefix != 0x65 && prefix != 0x67) out += prefix;
  }
  const size_t escape = out.size();
  out += in.bytes.substr(in.prefix_size, in.modrm_offset - in.prefix_size);
  // Clears the high bits of the base and the index, which VEX and EVEX store inverted.
  if (in.has_rex) out[escape] &= ~3;
  if (in.encoding == Encoding::kVex3 || in.encoding == Encoding::kEvex) out[escape + 1] |= 0x60;
  out += static_cast<char>(0x40 | (in.reg & 7) << 3 | pointer);
  out += static_cast<char>(displacement);
  out += in.bytes.substr(in.bytes.size() - in.immediate_size);
  return out;
}

class BlockWriter {
 public:
  BlockWriter(const Machine& machine, const char* origin) : machine_(machine), origin_(origin) {
    out_.reserve(1024);
  }

  const std::string& code() const { return out_; }

  // Returns whether the next instruction can be reached from this one.
  bool Add(uint8_t offset, const X86Instruction& instruction) {
    offset_ = offset;
    in_ = instruction;
    if (const auto site = ValueSiteOf(offset, in_)) NoteValue(*site);
    switch (in_.kind) {
      case X86Kind::kNop:
        return true;
      case X86Kind::kPlain:
      case X86Kind::kSaveState:
        Plain();
        return true;
      case X86Kind::kLoadAddress:
        return LoadAddress();
      case X86Kind::kPush:
        Push();
        return true;
      case X86Kind::kPop:
        Pop(in_.rm);
        return true;
      case X86Kind::kLeave:
        Store(kStackPointer, kRbp);
        Pop(kRbp);
        return true;
      case X86Kind::kConditionalJump:
        ConditionalJump();
        return true;
      case X86Kind::kJump:
      case X86Kind::kCall:
      case X86Kind::kReturn:
        Branch();
        return false;
      default:
        LeaveToHost();
        return false;
    }
  }

  void GoOnAt(uint8_t offset) {
    Store(kSaved, kRsi);
    LoadCodeAddress(kRsi, offset);
    EndBlockThrough(offsetof(Machine, find_block));
  }

 private:
  int64_t next() const { return offset_ + in_.bytes.size(); }

  void Bytes(std::initializer_list<int> bytes) {
    for (const int byte : bytes) out_ += static_cast<char>(byte);
  }
  // `opcode` with the operand [rsp + field].
  void OnField(int opcode, uint8_t reg, uint8_t field) {
    Bytes({opcode, 0x44 | (reg & 7) << 3, 0x24, field});
  }
  void Load(uint8_t reg, uint8_t field) {
    Bytes({0x48 | reg >> 3 << 2});
    OnField(0x8b, reg, field);
  }
  void Store(uint8_t field, uint8_t reg) {
    Bytes({0x48 | reg >> 3 << 2});
    OnField(0x89, reg, field);
  }
  void LoadConstant(uint8_t reg, uint64_t value) {
    Bytes({0x48 | reg >> 3, 0xb8 | (reg & 7)});
    AppendInteger(out_, value);
  }
  // With LEA, which leaves the flags alone.
  void AddConstant(uint8_t reg, int32_t value) {
    Bytes({reg < 8 ? 0x48 : 0x4d, 0x8d, 0x80 | (reg & 7) << 3 | (reg & 7)});
    if ((reg & 7) == kRsp) Bytes({0x24});
    AppendInteger<uint32_t>(out_, value);
  }
  // The guest address that lies `offset` bytes after the block's start.
  void LoadCodeAddress(uint8_t reg, int64_t offset) {
    Load(reg, offsetof(Machine, block_address));
    const int32_t most = std::min<int64_t>(offset, INT32_MAX);
    AddConstant(reg, most);
    if (offset > most) AddConstant(reg, offset - most);
  }
  void Dereference(uint8_t reg) { Bytes({0x48, 0x8b, reg << 3 | reg}); }
  void CallHelper(uint8_t field) { OnField(0xff, 2, field); }
  void TranslateAddress(uint8_t reg) {
    CallHelper(reg == kRsi   ? offsetof(Machine, translate_rsi)
               : reg == kRdi ? offsetof(Machine, translate_rdi)
                             : offsetof(Machine, translate_rbx));
  }
  void EndBlockThrough(uint8_t helper) {
    CallHelper(helper);
    OnField(0xff, 4, offsetof(Machine, next_block));
  }
  void NoteSite() {
    OnField(0xc7, 0, offsetof(Machine, site));
    const Machine::Site site{BranchKindOf(in_.kind), static_cast<uint8_t>(in_.bytes.size()),
                             offset_, in_.kind == X86Kind::kSystemCall};
    AppendInteger(out_, std::bit_cast<uint32_t>(site));
  }
  void LeaveToHost() {
    NoteSite();
    CallHelper(offsetof(Machine, leave));
  }

  // `opcode` with the operands rsp and a field, while rsp does not point at the Machine.
  void OnStackPointer(int opcode, uint8_t field) {
    Bytes({0x48, opcode, 0x25});
    const char* target = reinterpret_cast<const char*>(&machine_) + field;
    AppendInteger<uint32_t>(out_, target - (origin_ + out_.size() + 4));
  }
  void UseGuestStackPointer() { Load(kRsp, kStackPointer); }
  void UseOwnStackPointer() { OnStackPointer(0x8d, 0); }

  void Copy(std::string_view instruction, bool names_stack_pointer) {
    if (names_stack_pointer) UseGuestStackPointer();
    out_ += instruction;
    if (!names_stack_pointer) return;
    OnStackPointer(0x89, kStackPointer);
    UseOwnStackPointer();
  }

  // Leaves the guest address of the memory operand in `reg`.
  void ComputeAddress(uint8_t reg, int32_t displacement) {
    if (in_.rip_relative) {
      LoadCodeAddress(reg, next() + displacement);
    } else {
      const bool has_base = in_.base != X86Instruction::kNoRegister;
      const uint8_t base = has_base ? in_.base : uint8_t{kRbp};
      const uint8_t index = in_.index != X86Instruction::kNoRegister ? in_.index : uint8_t{kRsp};
      if (base == kRsp) UseGuestStackPointer();
      if (in_.short_address) Bytes({0x67});
      Bytes({0x48 | index >> 3 << 1 | base >> 3, 0x8d, (has_base ? 0x84 : 0x04) | reg << 3,
             in_.scale_log2 << 6 | (index & 7) << 3 | (base & 7)});
      AppendInteger<uint32_t>(out_, displacement);
      if (base == kRsp) UseOwnStackPointer();
    }
    if (in_.segment == 0) return;
    Store(kSecondSaved, kRax);
    Load(kRax, in_.segment == 0x64 ? offsetof(Machine, fs_base) : offsetof(Machine, gs_base));
    Bytes({0x48, 0x8d, 0x04 | reg << 3, reg});  // lea reg, [reg + rax]
    Load(kRax, kSecondSaved);
  }

  // Copies the page at this displacement too, if there is one.
  void Touch(uint8_t reg, int32_t displacement) {
    ComputeAddress(reg, displacement);
    OnField(0xc6, 0, offsetof(Machine, page_is_optional));
    Bytes({1});
    TranslateAddress(reg);
    OnField(0xc6, 0, offsetof(Machine, page_is_optional));
    Bytes({0});
    Load(reg, kSaved);
  }

  void Plain() {
    if (!in_.has_memory_operand) return Copy(in_.bytes, MayNameStackPointer(in_));
    const uint8_t pointer = FreeRegister(in_);
    Store(kSaved, pointer);
    if (in_.kind == X86Kind::kSaveState) Touch(pointer, in_.displacement + 4096);
    // The scale, from 1 to 64, is left to the processor. We provide every page that it may reach.
    const int32_t scaled = in_.scaled_displacement ? in_.displacement : 0;
    if (std::abs(scaled) >= 64) Touch(pointer, scaled * 32);
    if (scaled != 0) Touch(pointer, scaled * 64);
    ComputeAddress(pointer, in_.displacement);
    TranslateAddress(pointer);
    if (scaled != 0) AddConstant(pointer, -scaled);
    Copy(WithOperand(in_, pointer, scaled), MayNameStackPointer(in_));
    Load(pointer, kSaved);
  }

  bool LoadAddress() {
    if (!in_.rip_relative) {
      Copy(in_.bytes, in_.base == kRsp || in_.reg == kRsp);
    } else if (in_.wide && in_.reg != kRsp) {
      LoadCodeAddress(in_.reg, next() + in_.displacement);
    } else {
      in_.kind = X86Kind::kUnsupported;
      LeaveToHost();
      return false;
    }
    return true;
  }

  // Leaves the value of the instruction's one operand in rsi.
  void LoadOperand() {
    if (in_.has_memory_operand) {
      ComputeAddress(kRsi, in_.displacement);
      TranslateAddress(kRsi);
      Dereference(kRsi);
    } else if (in_.rm == kRsp) {
      Load(kRsi, kStackPointer);
    } else if (in_.rm != X86Instruction::kNoRegister) {
      Bytes({0x48 | in_.rm >> 3, 0x8b, 0xc0 | kRsi << 3 | (in_.rm & 7)});
    } else if (in_.is_branch()) {
      LoadCodeAddress(kRsi, next() + in_.immediate);
    } else {
      LoadConstant(kRsi, in_.immediate);
    }
  }

  void NoteValue(Machine::Note::Site site) {
    Store(kSaved, kRsi);
    if (site.kind == ValueKind::kSize) ComputeAddress(kRsi, in_.displacement);
    if (site.kind == ValueKind::kDivisor) LoadOperand();
    OnField(0xc7, 0, offsetof(Machine, site));
    AppendInteger(out_, std::bit_cast<uint32_t>(site));
    CallHelper(offsetof(Machine, note_value));
    Load(kRsi, kSaved);
  }

  // Moves the guest's stack pointer down a word, and points rdi at our copy of that word.
  void GrowStack() {
    Store(kSecondSaved, kRdi);
    Load(kRdi, kStackPointer);
    AddConstant(kRdi, -8);
    Store(kStackPointer, kRdi);
    TranslateAddress(kRdi);
  }

  void PopIntoRsi(int32_t size) {
    Load(kRsi, kStackPointer);
    AddConstant(kRsi, size);
    Store(kStackPointer, kRsi);
    AddConstant(kRsi, -size);
    TranslateAddress(kRsi);
    Dereference(kRsi);
  }

  void Push() {
    Store(kSaved, kRsi);
    LoadOperand();
    GrowStack();
    Bytes({0x48, 0x89, kRsi << 3 | kRdi});  // mov [rdi], rsi
    Load(kRdi, kSecondSaved);
    Load(kRsi, kSaved);
  }

  void Pop(uint8_t reg) {
    Store(kSaved, kRsi);
    PopIntoRsi(8);
    if (reg == kRsp) {
      Store(kStackPointer, kRsi);
    } else {
      Bytes({0x48 | reg >> 3, 0x89, 0xc0 | kRsi << 3 | (reg & 7)});
    }
    if (reg != kRsi) Load(kRsi, kSaved);
  }

  void Branch() {
    Store(kSaved, kRsi);
    if (in_.kind == X86Kind::kReturn) {
      PopIntoRsi(8 + (in_.immediate & 0xffff));
    } else {
      LoadOperand();
    }
    if (in_.kind == X86Kind::kCall) {
      GrowStack();
      Store(kThirdSaved, kRax);
      LoadCodeAddress(kRax, next());
      Bytes({0x48, 0x89, kRdi});  // mov [rdi], rax
      Load(kRax, kThirdSaved);
      Load(kRdi, kSecondSaved);
    }
    NoteSite();
    EndBlockThrough(offsetof(Machine, take_branch));
  }

  void ConditionalJump() {
    if (in_.map == 0 && in_.opcode >= 0xe0) {  // LOOP and JRCXZ have no opposites.
      if (in_.short_address) Bytes({0x67});
      Bytes({in_.opcode, 2, 0xeb, 0});
    } else {
      Bytes({0x70 | ((in_.opcode & 15) ^ 1), 0});
    }
    const size_t taken = out_.size();
    Branch();
    out_[taken - 1] = static_cast<char>(out_.size() - taken);
  }

  const Machine& machine_;
  const char* origin_;
  std::string out_;
  uint8_t offset_ = 0;
  X86Instruction in_;
};

}  // namespace

const void* Translator::Translate(uint64_t key, std::string_view code) {
  Block& block = blocks_[key];
  if (block.code != nullptr && code.starts_with(block.source)) return block.code;

  char* const origin = arena_.data() + used_;
  BlockWriter writer(machine_, origin);
  size_t at = 0;
  for (bool goes_on = true; goes_on;) {
    if (at + kLongestX86Instruction > kLongestBlock) {
      writer.GoOnAt(at);
      break;
    }
    const X86Instruction instruction = DecodeX86(code.substr(at));
    goes_on = writer.Add(at, instruction);
    at += instruction.bytes.empty() ? kLongestX86Instruction : instruction.bytes.size();
  }
  if (writer.code().size() > arena_.size() - used_) return nullptr;
  used_ += writer.code().copy(origin, writer.code().size());
  block = {std::string(code.substr(0, at)), origin};
  return origin;
}

void Translator::Clear() {
  used_ = 0;
  blocks_.clear();
}

}  // namespace fdo
