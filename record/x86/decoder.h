// Splits an x86-64 instruction into its encoded fields.
//
// The recorder rewrites instructions without knowing what they compute, so it needs to know where
// each field lies, which LLVM's disassembler does not tell.

#ifndef FDO_RECORD_X86_DECODER_H_
#define FDO_RECORD_X86_DECODER_H_

#include <cstdint>
#include <string_view>

namespace fdo {

inline constexpr size_t kLongestX86Instruction = 15;

// In the order of their encodings.
enum X86Register : uint8_t { kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi, kR11 = 11 };

enum class X86Kind : uint8_t {
  kUnsupported,  // Also invalid, privileged or cut short. Its other fields mean nothing.
  kPlain,        // Touches no memory but its ModRM operand, and goes on to the next instruction.
  kNop,
  kLoadAddress,
  kSaveState,  // Plain, but its operand may be as large as a page.
  kPush,
  kPop,
  kLeave,
  kString,
  kGatherOrScatter,
  kSystemCall,
  kConditionalJump,
  kJump,
  kCall,
  kReturn,
};

struct X86Instruction {
  enum class Encoding : uint8_t { kLegacy, kVex2, kVex3, kEvex };
  static constexpr uint8_t kNoRegister = 0xff;

  std::string_view bytes;
  X86Kind kind = X86Kind::kUnsupported;
  Encoding encoding = Encoding::kLegacy;
  uint8_t prefix_size = 0;  // Of the legacy prefixes. REX, VEX or EVEX comes next.
  uint8_t segment = 0;      // The FS or GS prefix, if any.
  uint8_t repeat = 0;       // The F2 or F3 prefix, if any.
  bool short_operand = false;
  bool short_address = false;
  bool has_rex = false;
  bool wide = false;
  uint8_t map = 0;  // 0 for one-byte opcodes; 1 for 0F, 2 for 0F38, 3 for 0F3A.
  uint8_t opcode = 0;

  uint8_t modrm_offset = 0;  // Zero if there is no ModRM byte.
  uint8_t reg = kNoRegister;
  uint8_t rm = kNoRegister;  // Also the register inside an opcode.
  uint8_t vvvv = kNoRegister;

  bool has_memory_operand = false;
  bool rip_relative = false;
  bool scaled_displacement = false;  // EVEX multiplies one byte by a size that the opcode implies.
  uint8_t base = kNoRegister;
  uint8_t index = kNoRegister;
  uint8_t scale_log2 = 0;
  int32_t displacement = 0;

  uint8_t immediate_size = 0;
  int64_t immediate = 0;

  bool is_branch() const { return kind >= X86Kind::kConditionalJump; }
};

X86Instruction DecodeX86(std::string_view code);

}  // namespace fdo

#endif  // FDO_RECORD_X86_DECODER_H_
