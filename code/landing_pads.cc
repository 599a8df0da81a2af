#include "code/landing_pads.h"

#include <algorithm>
#include <map>

#include "base/byte_cursor.h"
#include "base/text.h"

namespace fdo {
namespace {

// The encodings of pointers, DW_EH_PE_*.
constexpr uint8_t kOmitted = 0xff;
constexpr uint8_t kFormat = 0x0f;
constexpr uint8_t kBase = 0x70;
constexpr uint8_t kFromHere = 0x10;

class PointerCursor : public ByteCursor {
 public:
  PointerCursor(const ElfFile& elf, AddressRange range, std::string_view source)
      : ByteCursor(elf.BytesAt(range), source, elf.byte_order()),
        start_(range.begin),
        is_wide_(elf.address_size() == 8) {}

  // Zero stays zero, whatever it counts from.
  uint64_t Pointer(uint8_t encoding) {
    const ElfAddress here = start_ + offset();
    const uint64_t value = Number(encoding & kFormat);
    return value != 0 && (encoding & kBase) == kFromHere ? here + value : value;
  }

 private:
  uint64_t Number(uint8_t format) {
    switch (format) {
      case 0x0:
        return is_wide_ ? U64() : U32();
      case 0x1:
        return Uleb128();
      case 0x2:
        return U16();
      case 0x3:
        return U32();
      case 0x9:
        return Sleb128();
      case 0xa:
        return static_cast<int16_t>(U16());
      case 0xb:
        return static_cast<int32_t>(U32());
      case 0x4:
      case 0xc:
        return U64();
      default:
        FailDamaged("a pointer has an unknown encoding");
    }
  }

  ElfAddress start_;
  bool is_wide_;
};

// What a common information entry says of the frame descriptions that refer to it.
struct Encodings {
  uint8_t code = 0;
  uint8_t table = kOmitted;
};

Encodings ReadCommonEntry(PointerCursor& cursor) {
  const uint8_t version = cursor.U8();
  std::string augmentation;
  while (const uint8_t letter = cursor.U8()) augmentation += static_cast<char>(letter);
  Encodings encodings;
  if (!augmentation.starts_with('z')) return encodings;
  cursor.Uleb128();  // The alignments of code and data, the return register, and a length.
  cursor.Sleb128();
  version == 1 ? cursor.U8() : cursor.Uleb128();
  cursor.Uleb128();
  for (const char letter : augmentation) {
    if (letter == 'P') cursor.Pointer(cursor.U8());
    if (letter == 'L') encodings.table = cursor.U8();
    if (letter == 'R') encodings.code = cursor.U8();
  }
  return encodings;
}

}  // namespace

ExceptionTables::ExceptionTables(const ElfFile& elf) : elf_(elf) {
  const ElfSection* frames = elf.FindSection(".eh_frame");
  if (frames == nullptr || elf.relocatable()) return;
  const std::string source = StrCat(elf.path(), ": .eh_frame");
  PointerCursor cursor(elf, frames->addresses, source);
  std::map<size_t, Encodings> common;  // By offset.
  while (cursor.remaining() >= 8) {
    const size_t start = cursor.offset();
    const uint32_t length = cursor.U32();
    if (length == 0) continue;
    if (const uint32_t back = cursor.U32(); back == 0) {
      common[start] = ReadCommonEntry(cursor);
    } else if (const auto found = common.find(start + 4 - back);
               found != common.end() && found->second.table != kOmitted) {
      const ElfAddress code = cursor.Pointer(found->second.code);
      cursor.Pointer(found->second.code & kFormat);  // The sizes of the code and of what follows.
      cursor.Uleb128();
      if (const ElfAddress table = cursor.Pointer(found->second.table)) {
        tables_.push_back({code, table});
      }
    }
    cursor.Seek(start + 4 + length);
  }
  std::ranges::stable_sort(tables_, {}, &Table::code);
  for (const Table& table : tables_) addresses_.push_back(table.address);
  std::ranges::sort(addresses_);
}

std::vector<CallSite> ExceptionTables::CallSitesIn(AddressRange range) const {
  std::vector<CallSite> sites;
  for (auto table = std::ranges::lower_bound(tables_, range.begin, {}, &Table::code);
       table != tables_.end() && table->code < range.end; ++table) {
    const std::string source =
        StrCat(elf_.path(), ": the exception table at 0x", Hex(table->address));
    PointerCursor cursor(elf_, {table->address, kExternalAddress}, source);
    const uint8_t base_encoding = cursor.U8();
    const ElfAddress pad_base =
        base_encoding == kOmitted ? table->code : cursor.Pointer(base_encoding);
    if (cursor.U8() != kOmitted) cursor.Uleb128();  // Where the types are.
    const uint8_t encoding = cursor.U8();
    const uint64_t size = cursor.Uleb128();
    cursor.Expect(size, 1);
    // The length that clang gives for one part of a split function runs on over the tables of the
    // later parts.
    const auto next = std::ranges::upper_bound(addresses_, table->address);
    uint64_t end = cursor.offset() + size;
    if (next != addresses_.end()) end = std::min(end, *next - table->address);
    constexpr size_t kSmallestSite = 4;
    while (cursor.offset() + kSmallestSite <= end) {
      const ElfAddress begin = table->code + cursor.Pointer(encoding);
      const AddressRange calls{begin, begin + cursor.Pointer(encoding)};
      const uint64_t pad = cursor.Pointer(encoding);
      cursor.Uleb128();  // The action.
      if (pad != 0) sites.push_back({calls, pad_base + pad});
    }
  }
  return sites;
}

}  // namespace fdo
