#include "base/byte_cursor.h"

#include "base/error.h"

namespace fdo {

uint64_t ByteCursor::RestOfUleb128(uint8_t first) {
  uint64_t value = first & 0x7fU;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    const uint8_t byte = U8();
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  FailDamaged("a number is longer than 64 bits");
}

void ByteCursor::FailDamaged(std::string_view cause) const {
  Fail(source_, ": ", cause, " at byte ", offset_,
       "; the file is cut off or damaged, so copy or make it again");
}

void ByteCursor::FailShort() const { FailDamaged("the data ends early"); }

}  // namespace fdo
