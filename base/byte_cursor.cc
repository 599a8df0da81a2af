#include "base/byte_cursor.h"

#include "base/error.h"

namespace fdo {

uint64_t ByteCursor::Uleb128() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = U8();
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  FailDamaged("a number is longer than 64 bits");
}

int64_t ByteCursor::Sleb128() {
  const size_t begin = offset_;
  const uint64_t value = Uleb128();
  const size_t bits = 7 * (offset_ - begin);
  if (bits >= 64) return static_cast<int64_t>(value);
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

void ByteCursor::FailDamaged(std::string_view cause) const {
  Fail(source_, ": ", cause, " at byte ", offset_,
       "; the file is cut off or damaged, so copy or make it again");
}

void ByteCursor::FailShort() const { FailDamaged("the data ends early"); }

}  // namespace fdo
