// Bounds-checked reading of binary input. Bytes are held in std::string_view throughout.

#ifndef FDO_BASE_BYTE_CURSOR_H_
#define FDO_BASE_BYTE_CURSOR_H_

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace fdo {

template <std::unsigned_integral T>
T SwapBytes(T value) {
  return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

// An unaligned load with no bounds check, for loops whose caller has checked the whole extent.
template <std::unsigned_integral T>
T Load(const char* bytes, std::endian order = std::endian::little) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return order == std::endian::native ? value : SwapBytes(value);
}

template <std::unsigned_integral T>
void AppendInteger(std::string& out, T value, std::endian order = std::endian::little) {
  if (order != std::endian::native) value = SwapBytes(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Reading past the end throws an Error that names `source` and the offset.
class ByteCursor {
 public:
  // `source` names the bytes in messages, and must outlive the cursor.
  ByteCursor(std::string_view bytes, std::string_view source,
             std::endian order = std::endian::little)
      : bytes_(bytes), source_(source), order_(order) {}

  uint8_t U8() { return Read<uint8_t>(); }
  uint16_t U16() { return Read<uint16_t>(); }
  uint32_t U32() { return Read<uint32_t>(); }
  uint64_t U64() { return Read<uint64_t>(); }
  uint64_t Uleb128() {
    const uint8_t first = U8();
    return first < 0x80 ? first : RestOfUleb128(first);
  }
  int64_t Sleb128() {
    const size_t begin = offset_;
    const uint64_t value = Uleb128();
    const size_t spare = 64 - std::min<size_t>(7 * (offset_ - begin), 64);
    return static_cast<int64_t>(value << spare) >> spare;
  }

  std::string_view Bytes(uint64_t size) {
    if (size > remaining()) FailShort();
    offset_ += size;
    return {bytes_.data() + offset_ - size, size};
  }

  // `count` items of `item_size` bytes, with no overflow in the product.
  std::string_view Items(uint64_t count, size_t item_size) {
    Expect(count, item_size);
    return Bytes(count * item_size);
  }

  // Takes `size` bytes and returns those before the first NUL.
  std::string_view PaddedString(uint64_t size) {
    const std::string_view field = Bytes(size);
    return field.substr(0, field.find('\0'));
  }

  // Fails unless that many items could follow. Call it before allocating for a length field.
  void Expect(uint64_t count, size_t smallest_item) const {
    if (count > remaining() / smallest_item) FailShort();
  }

  void Skip(uint64_t size) { Bytes(size); }
  void Seek(uint64_t offset) {
    if (offset > bytes_.size()) FailShort();
    offset_ = offset;
  }

  size_t offset() const { return offset_; }
  size_t remaining() const { return bytes_.size() - offset_; }
  bool at_end() const { return remaining() == 0; }

  // Fails with "SOURCE: CAUSE at byte N; ..." and the usual cure for a damaged file.
  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  template <class T>
  T Read() {
    return Load<T>(Bytes(sizeof(T)).data(), order_);
  }
  uint64_t RestOfUleb128(uint8_t first);
  [[noreturn]] void FailShort() const;

  std::string_view bytes_;
  std::string_view source_;
  std::endian order_;
  size_t offset_ = 0;
};

}  // namespace fdo

#endif  // FDO_BASE_BYTE_CURSOR_H_
