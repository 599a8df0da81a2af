#include "record/x86/value_sites.h"

#include <utility>

namespace fdo {
namespace {

using NoteSite = Machine::Note::Site;

bool IsLegacy(const X86Instruction& in, uint8_t map) {
  return in.encoding == X86Instruction::Encoding::kLegacy && in.map == map;
}

bool IsWideDivision(const X86Instruction& in) {
  return IsLegacy(in, 0) && in.opcode == 0xf7 && (in.reg & 7) >= 6 && !in.short_operand;
}

// CMOV or SET, on any condition but overflow and parity.
bool UsesCondition(const X86Instruction& in) {
  const int family = in.opcode & 0xf0;
  const int pair = in.opcode & 14;
  return IsLegacy(in, 1) && (family == 0x40 || family == 0x90) && pair != 0 && pair != 10;
}

// For CMP, TEST and COMIS: whether the other side is a constant.
std::optional<bool> ComparesWithConstant(const X86Instruction& in) {
  const uint8_t op = in.opcode;
  if (in.map == 1 && (op == 0x2e || op == 0x2f)) return false;
  if (!IsLegacy(in, 0)) return std::nullopt;
  if (op >= 0x38 && op <= 0x3d) return op >= 0x3c;
  const int extension = in.reg & 7;
  const bool compares = op >= 0x80 && op <= 0x83 && extension == 7;
  const bool tests =
      (op & ~1) == 0x84 || (op & ~1) == 0xa8 || ((op & ~1) == 0xf6 && extension == 0);
  return compares || tests ? std::optional(true) : std::nullopt;
}

// What compilers put between a comparison and its use. It errs towards no.
bool LeavesFlagsAlone(const X86Instruction& in) {
  const uint8_t op = in.opcode;
  if (in.kind == X86Kind::kLoadAddress || in.kind == X86Kind::kNop) return true;
  if (IsLegacy(in, 1)) return (op & ~9) == 0xb6;  // MOVZX, MOVSX
  return IsLegacy(in, 0) &&
         (op == 0x63 || (op & ~3) == 0x88 || (op & 0xf0) == 0xb0 || (op & ~1) == 0xc6);
}

// The codes come in pairs of opposites: below, equal, below or equal, negative, less, less or
// equal.
Relation RelationOf(uint8_t detail, bool held) {
  const int pair = detail & 14;
  const Relation first = pair == 4 ? Relation::kEqual
                                   : OrderRelation(/*is_less=*/true, pair != 6 && pair != 14,
                                                   (detail & Machine::Note::kAgainstConstant) != 0);
  return held == ((detail & 1) == 0) ? first : OppositeOf(first);
}

}  // namespace

std::optional<NoteSite> ValueSiteFinder::Next(uint8_t offset, const X86Instruction& in) {
  if (LeavesFlagsAlone(in)) return std::nullopt;
  std::optional<NoteSite> last = std::exchange(comparison_, std::nullopt);
  if (in.is_branch() && in.rip_relative) return NoteSite{ValueKind::kSize, 0, offset};
  if (in.kind != X86Kind::kPlain) return std::nullopt;
  if (IsWideDivision(in))
    return NoteSite{ValueKind::kDivisor, static_cast<uint8_t>(in.wide ? 64 : 32), offset};
  if (last && UsesCondition(in)) {
    last->detail |= in.opcode & 15;
    return last;
  }
  if (const std::optional<bool> has_constant = ComparesWithConstant(in)) {
    comparison_ = {ValueKind::kRelation,
                   *has_constant ? Machine::Note::kAgainstConstant : uint8_t{0}, offset};
  }
  return std::nullopt;
}

SeenValue ValueOf(const Machine::Note& note, std::span<const TakenBranch> branches) {
  constexpr uint64_t kSizeOfEndBranch = 4;
  const NoteSite site = note.site;
  SeenValue seen{.raw = {note.block_address + site.offset, 0, site.kind},
                 .next_branch = static_cast<uint32_t>(note.next_branch - branches.data())};
  switch (site.kind) {
    case ValueKind::kSize:
      seen.raw.value = KeptOf(note.third_argument);
      seen.slot = note.operand;
      // In the linker's stub, it counts for the call that has led there.
      if (seen.next_branch > 0 && seen.next_branch < branches.size() &&
          branches[seen.next_branch].kind == BranchKind::kJump &&
          seen.raw.address - branches[seen.next_branch - 1].to <= kSizeOfEndBranch) {
        seen.raw.address = branches[seen.next_branch - 1].from;
      }
      break;
    case ValueKind::kDivisor:
      seen.raw.value = KeptOf(note.operand & ~uint64_t{0} >> (64 - site.detail));
      break;
    case ValueKind::kRelation:
      seen.raw.value = static_cast<uint8_t>(RelationOf(site.detail, (note.operand & 1) != 0));
  }
  return seen;
}

}  // namespace fdo
