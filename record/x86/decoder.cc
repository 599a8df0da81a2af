#include "record/x86/decoder.h"

#include <algorithm>

namespace fdo {
namespace {

using Encoding = X86Instruction::Encoding;

// What follows each opcode, sixteen to a row:
//   .  nothing       b  a byte              w  two bytes     z  two or four bytes
//   m  ModRM         B  ModRM and a byte    Z  ModRM and z   v  z, or eight bytes with REX.W
//   x  an instruction that we do not run, or a prefix
constexpr std::string_view kOneByteForms =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbBxxxx"
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmxmxx"
    "..........x.xx.."
    "xxxx....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxxxx"
    "mmmmxxxxmmmmmmmm"
    "bbbbxxxxzzxbxxxx"
    "xxxxx.mm..xx..mm";
constexpr std::string_view kTwoByteForms =
    "xmxxx.xxxxxxxmxx"
    "mmmmmmmmmmmmmmmm"
    "xxxxxxxxmmmmmmmm"
    "x.xxxxxxxxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.xxxxmmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "xx.mBmxxxxxmBmmm"
    "mmxmxxmmmxBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmxmmmmmmmx";

bool Within(uint8_t value, uint8_t first, uint8_t last) { return value >= first && value <= last; }

X86Kind KindOfOneByteOpcode(const X86Instruction& in) {
  using enum X86Kind;
  const uint8_t op = in.opcode;
  const int extension = in.reg & 7;
  if (Within(op, 0x50, 0x57) || op == 0x68 || op == 0x6a) return kPush;
  if (Within(op, 0x58, 0x5f)) return kPop;
  if (Within(op, 0x70, 0x7f) || Within(op, 0xe0, 0xe3)) return kConditionalJump;
  if (Within(op, 0xa4, 0xa7) || Within(op, 0xaa, 0xaf)) {
    return in.segment != 0 || in.short_address ? kUnsupported : kString;
  }
  switch (op) {
    case 0x8d:
      return in.has_memory_operand ? kLoadAddress : kUnsupported;
    case 0xc2:
    case 0xc3:
      return kReturn;
    case 0xc6:
    case 0xc7:
      return extension == 0 ? kPlain : kUnsupported;  // The others are transactions.
    case 0xc9:
      return kLeave;
    case 0xe8:
      return kCall;
    case 0xe9:
    case 0xeb:
      return kJump;
    case 0xff: {
      constexpr X86Kind kGroup[] = {kPlain, kPlain,       kCall, kUnsupported,
                                    kJump,  kUnsupported, kPush, kUnsupported};
      return kGroup[extension];
    }
    default:
      return kPlain;
  }
}

X86Kind KindOfTwoByteOpcode(const X86Instruction& in) {
  using enum X86Kind;
  const uint8_t op = in.opcode;
  const int extension = in.reg & 7;
  if (Within(op, 0x80, 0x8f)) return kConditionalJump;
  if (op == 0x0d || Within(op, 0x18, 0x1f)) return kNop;  // With prefetches and ENDBR64.
  switch (op) {
    case 0x01: {
      const auto modrm = static_cast<uint8_t>(in.bytes[in.modrm_offset]);
      return modrm == 0xd0 || modrm == 0xf9 ? kPlain : kUnsupported;  // XGETBV, RDTSCP
    }
    case 0x05:
      return kSystemCall;
    case 0xa3:
    case 0xab:
    case 0xb3:
    case 0xbb:
      return in.has_memory_operand ? kUnsupported : kPlain;  // A bit offset reaches anywhere.
    case 0xae:
      if (!in.has_memory_operand) {
        return extension >= 5 && in.repeat == 0 && !in.short_operand ? kNop : kUnsupported;
      }
      return extension == 2 || extension == 3 || extension == 7 ? kPlain : kSaveState;
    case 0xc7:
      if (!in.has_memory_operand) return extension >= 6 ? kPlain : kUnsupported;
      return extension == 1 ? kPlain : extension == 4 ? kSaveState : kUnsupported;
    default:
      return kPlain;
  }
}

X86Kind KindOf(const X86Instruction& in) {
  const uint8_t op = in.opcode;
  const bool legacy = in.encoding == Encoding::kLegacy;
  if (legacy && in.map == 0) return KindOfOneByteOpcode(in);
  if (legacy && in.map == 1) return KindOfTwoByteOpcode(in);
  if (in.map != 2) return X86Kind::kPlain;
  if (!legacy && (Within(op, 0x90, 0x93) || Within(op, 0xa0, 0xa3))) {
    const bool usual = in.has_memory_operand && in.segment == 0 && !in.short_address;
    return usual ? X86Kind::kGatherOrScatter : X86Kind::kUnsupported;
  }
  // These reach memory in other ways: stores through a register, vector prefetches and tiles.
  const bool indirect =
      legacy ? op == 0xf5 || op == 0xf8 : Within(op, 0xc6, 0xc7) || Within(op, 0x48, 0x4b);
  return indirect ? X86Kind::kUnsupported : X86Kind::kPlain;
}

class Decoder {
 public:
  explicit Decoder(std::string_view code) : code_(code.substr(0, kLongestX86Instruction)) {}

  X86Instruction Decode() {
    ReadPrefixes();
    const char form = ReadOpcode();
    if (form == 'x') return {};
    if (form == 'm' || form == 'B' || form == 'Z') {
      ReadModRm();
    } else if (HasRegisterInOpcode()) {
      in_.rm = (in_.opcode & 7) | base_high_;
    }
    in_.immediate_size = ImmediateSize(form);
    in_.immediate = Signed(in_.immediate_size);
    if (at_ > code_.size()) return {};
    in_.bytes = code_.substr(0, at_);
    in_.kind = KindOf(in_);
    const bool uses_stack = in_.kind >= X86Kind::kPush && in_.kind <= X86Kind::kLeave;
    if ((uses_stack || in_.is_branch()) && in_.short_operand && !in_.wide) return {};
    return in_;
  }

 private:
  uint8_t Peek() const { return at_ < code_.size() ? code_[at_] : 0; }
  uint8_t Next() {
    const uint8_t byte = Peek();
    ++at_;
    return byte;
  }
  int64_t Signed(int size) {
    if (size == 0) return 0;
    uint64_t value = 0;
    for (int i = 0; i < size; ++i) value |= uint64_t{Next()} << 8 * i;
    return static_cast<int64_t>(value << (64 - 8 * size)) >> (64 - 8 * size);
  }

  void ReadPrefixes() {
    for (;; ++at_) {
      const uint8_t byte = Peek();
      if (byte == 0x64 || byte == 0x65) {
        in_.segment = byte;
      } else if (byte == 0xf2 || byte == 0xf3) {
        in_.repeat = byte;
      } else if (byte == 0x66) {
        in_.short_operand = true;
      } else if (byte == 0x67) {
        in_.short_address = true;
      } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
        break;
      }
    }
    in_.prefix_size = at_;
  }

  void SetHighBits(unsigned rxb) {
    reg_high_ = (rxb & 4) << 1;
    index_high_ = (rxb & 2) << 2;
    base_high_ = (rxb & 1) << 3;
  }

  // Returns the opcode's form.
  char ReadOpcode() {
    if (Peek() == 0xc4 || Peek() == 0xc5 || Peek() == 0x62) return ReadVectorOpcode();
    if ((Peek() & 0xf0) == 0x40) {
      in_.has_rex = true;
      in_.wide = (Peek() & 8) != 0;
      SetHighBits(Next());
    }
    in_.opcode = Next();
    if (in_.opcode != 0x0f) return kOneByteForms[in_.opcode];
    in_.map = Peek() == 0x38 ? 2 : Peek() == 0x3a ? 3 : 1;
    if (in_.map != 1) Next();
    in_.opcode = Next();
    return in_.map == 1 ? kTwoByteForms[in_.opcode] : in_.map == 2 ? 'm' : 'B';
  }

  char ReadVectorOpcode() {
    const uint8_t escape = Next();
    const uint8_t first = Next();
    const uint8_t second = escape == 0xc5 ? first : Next();
    in_.encoding =
        escape == 0xc5 ? Encoding::kVex2 : (escape == 0xc4 ? Encoding::kVex3 : Encoding::kEvex);
    SetHighBits(~first >> 5 & (escape == 0xc5 ? 4 : 7));
    in_.map = escape == 0xc5 ? 1 : first & (escape == 0xc4 ? 31 : 15);
    in_.wide = escape != 0xc5 && (second & 0x80) != 0;
    in_.vvvv = ~second >> 3 & 15;
    if (escape == 0x62) Next();
    if (escape == 0x62 && (second & 4) == 0) return 'x';  // Names one of APX's added registers.
    in_.opcode = Next();
    if (in_.map == 1) {
      if (in_.opcode == 0x77) return '.';
      if (in_.opcode == 0xf7) return 'x';
      return kTwoByteForms[in_.opcode] == 'B' ? 'B' : 'm';
    }
    if (in_.map == 3) return 'B';
    return in_.map == 2 || (escape == 0x62 && Within(in_.map, 5, 6)) ? 'm' : 'x';
  }

  bool HasRegisterInOpcode() const {
    const uint8_t op = in_.opcode;
    if (in_.map == 1) return Within(op, 0xc8, 0xcf);
    return Within(op, 0x50, 0x5f) || Within(op, 0x90, 0x97) || Within(op, 0xb0, 0xbf);
  }

  void ReadModRm() {
    in_.modrm_offset = at_;
    const uint8_t modrm = Next();
    const int mode = modrm >> 6;
    uint8_t base = modrm & 7;
    in_.reg = (modrm >> 3 & 7) | reg_high_;
    if (mode == 3) {
      in_.rm = base | base_high_;
      return;
    }
    in_.has_memory_operand = true;
    in_.rip_relative = mode == 0 && base == kRbp;
    if (base == kRsp) {
      const uint8_t sib = Next();
      const uint8_t index = (sib >> 3 & 7) | index_high_;
      if (index != kRsp) in_.index = index;
      in_.scale_log2 = sib >> 6;
      base = sib & 7;
    }
    const bool has_base = mode != 0 || base != kRbp;
    if (has_base) in_.base = base | base_high_;
    in_.displacement = Signed(mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
    in_.scaled_displacement = mode == 1 && in_.encoding == Encoding::kEvex;
  }

  int ImmediateSize(char form) const {
    if (in_.map == 0 && Within(in_.opcode, 0xf6, 0xf7) && (in_.reg & 7) < 2) {
      form = in_.opcode == 0xf6 ? 'b' : 'z';  // TEST, unlike the rest of its group.
    }
    if (form == 'b' || form == 'B') return 1;
    if (form == 'w') return 2;
    if (form == 'v' && in_.wide) return 8;
    if (form == 'z' || form == 'Z' || form == 'v') return in_.short_operand && !in_.wide ? 2 : 4;
    return 0;
  }

  std::string_view code_;
  size_t at_ = 0;
  X86Instruction in_;
  uint8_t reg_high_ = 0;
  uint8_t index_high_ = 0;
  uint8_t base_high_ = 0;
};

}  // namespace

X86Instruction DecodeX86(std::string_view code) { return Decoder(code).Decode(); }

}  // namespace fdo
