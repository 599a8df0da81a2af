#include "perf/perf_script_words.h"

#include <array>
#include <bit>

namespace fdo {
namespace {

// A word holds eight characters, the first in its low byte. A test marks each byte's high bit.
constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kMarks = 0x80 * kOnes;

inline uint64_t MarkFrom(uint64_t word, char least) {
  return ((word | kMarks) - least * kOnes) & ~word & kMarks;
}

inline uint64_t MarkEqual(uint64_t word, char c) {
  const uint64_t difference = word ^ c * kOnes;
  return ~(((difference | kMarks) - kOnes) | difference) & kMarks;
}

inline uint64_t MarkDigits(uint64_t word) {
  return (MarkFrom(word, '0') ^ MarkFrom(word, '9' + 1)) |
         (MarkFrom(word, 'a') ^ MarkFrom(word, 'g'));
}

// Of eight hexadecimal digits. A space counts as 0.
inline uint64_t ValueOf(uint64_t word) {
  uint64_t value = SwapBytes(((word & 0x0f * kOnes) + (word >> 6 & kOnes) * 9) & 0x0f * kOnes);
  value = (value | value >> 4) & 0x00ff00ff00ff00ff;
  value = (value | value >> 8) & 0x0000ffff0000ffff;
  return (value | value >> 16) & 0xffffffff;
}

// Reads up to 16 digits, for which there must be room. Returns how many.
[[gnu::always_inline]] inline size_t ReadDigits(const char* text, uint64_t& value) {
  const uint64_t first = Load<uint64_t>(text);
  const uint64_t others = ~MarkDigits(first) & kMarks;
  if (others != 0) {
    const size_t count = std::countr_zero(others) / 8;
    value = ValueOf(first) >> (32 - 4 * count);
    return count;
  }
  const uint64_t second = Load<uint64_t>(text + 8);
  const size_t count = std::countr_zero(~MarkDigits(second) & kMarks) / 8;
  value = (ValueOf(first) << 32 | ValueOf(second)) >> (32 - 4 * count);
  return 8 + count;
}

}  // namespace

std::optional<uint64_t> TakePlainFrame(std::string_view& text) {
  constexpr size_t kSize = 18;
  if (text.size() < kSize || text[0] != '\t' || text[kSize - 1] != '\n') return std::nullopt;
  uint64_t address = 0;
  bool in_padding = true;
  for (const size_t at : {1, 9}) {
    const uint64_t word = Load<uint64_t>(text.data() + at);
    const uint64_t spaces = in_padding ? MarkEqual(word, ' ') : 0;
    const uint64_t padding = (spaces >> 7) * 0xff;
    if ((spaces | MarkDigits(word)) != kMarks || (padding & (padding + 1)) != 0)
      return std::nullopt;
    in_padding = spaces == kMarks;
    address = address << 32 | ValueOf(word);
  }
  if (in_padding) return std::nullopt;
  text.remove_prefix(kSize);
  return address;
}

// Finding every 'x' first lets the CPU work on several entries at once.
std::string_view ReadPlainBranches(std::string_view text, std::vector<RawBranch>& out) {
  constexpr size_t kRoom = 24;  // For the digits after an 'x', and what follows them.
  constexpr size_t kMost = 256;
  // Only the flag SPEC_WRONG_PATH has a 'W'.
  if (!text.starts_with("0x") || text.find('W') != std::string_view::npos) return text;
  std::array<uint32_t, kMost + 1> marks;
  size_t found = 0;
  for (size_t at = 0; at + 8 + kRoom <= text.size() && found < kMost; at += 8) {
    const uint64_t here = MarkEqual(Load<uint64_t>(text.data() + at), 'x');
    marks[found] = at + std::countr_zero(here) / 8;
    found += here != 0 ? 1 : 0;
    if ((here & (here - 1)) != 0) break;
  }
  size_t next = 0;
  for (; next + 2 < found; next += 2) {
    const char* from = text.data() + marks[next] + 1;
    const char* to = text.data() + marks[next + 1] + 1;
    const char* following = text.data() + marks[next + 2] - 1;
    RawBranch branch{};
    const char* between = from + ReadDigits(from, branch.from);
    const char* flags = to + ReadDigits(to, branch.to);
    if (between == from || between + 3 != to || between[0] != '/' || between[1] != '0' ||
        flags == to || (flags[0] != '/' && flags[0] != ' ') || following[-1] != ' ' ||
        following[0] != '0') {
      break;
    }
    branch.flags = flags[0] == '/' && flags[1] == 'M' ? RawBranch::kMispredicted : 0;
    out.push_back(branch);
  }
  return next == 0 ? text : text.substr(marks[next] - 1);
}

}  // namespace fdo
