#include "record/x86/value_sites.h"

namespace fdo {
namespace {

using NoteSite = Machine::Note::Site;

bool IsWideDivision(const X86Instruction& in) {
  return in.kind == X86Kind::kPlain && in.encoding == X86Instruction::Encoding::kLegacy &&
         in.map == 0 && in.opcode == 0xf7 && (in.reg & 7) >= 6 && !in.short_operand;
}

}  // namespace

std::optional<NoteSite> ValueSiteOf(uint8_t offset, const X86Instruction& in) {
  if (in.is_branch() && in.rip_relative) return NoteSite{ValueKind::kSize, 0, offset};
  if (!IsWideDivision(in)) return std::nullopt;
  return NoteSite{ValueKind::kDivisor, static_cast<uint8_t>(in.wide ? 64 : 32), offset};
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
  }
  return seen;
}

}  // namespace fdo
