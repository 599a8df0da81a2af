#include "formats/gcno.h"

#include "base/byte_cursor.h"
#include "base/error.h"

namespace fdo {
namespace {

constexpr uint32_t kNotesFunctionTag = 0x01000000;
constexpr uint32_t kBlocksTag = 0x01410000;
constexpr uint32_t kArcsTag = 0x01430000;
constexpr uint32_t kOnTree = 1;
constexpr uint32_t kFake = 2;
constexpr uint32_t kOldestGcc = 11;

class NotesReader {
 public:
  NotesReader(std::string_view bytes, std::string_view path, std::endian order)
      : path_(path), in_(bytes, path, order) {
    notes_.header.order = order;
  }

  Notes Read() {
    ReadHeader();
    while (!in_.at_end()) {
      const uint32_t tag = in_.U32();
      const uint64_t size = Length();
      in_.Expect(size, 1);
      const size_t end = in_.offset() + size;
      if (tag == kNotesFunctionTag) ReadFunction();
      if (tag == kBlocksTag) ReadBlocks();
      if (tag == kArcsTag) ReadArcs(end);
      if (in_.offset() > end) in_.FailDamaged("a record is longer than it says");
      in_.Seek(end);
    }
    CheckLastFunction();
    return std::move(notes_);
  }

 private:
  uint64_t Length() { return uint64_t{in_.U32()} * (notes_.header.counts_bytes() ? 1 : 4); }
  std::string String() { return std::string(in_.PaddedString(Length())); }

  void ReadHeader() {
    in_.Skip(4);
    notes_.header.version = in_.U32();
    if (const uint32_t major = notes_.header.gcc_major(); major < kOldestGcc || major > 99) {
      Fail(path_, ": these notes are not from GCC ", kOldestGcc,
           " or later; build with such a release, or use create_gcov");
    }
    notes_.header.stamp = in_.U32();
    if (notes_.header.counts_bytes()) in_.Skip(4);
    notes_.directory = String();
    in_.Skip(4);
  }

  // Each block but the exit has a record of its arcs.
  void CheckLastFunction() const {
    if (notes_.functions.empty()) return;
    const NotesFunction& function = notes_.functions.back();
    if (function.blocks <= 2 || blocks_with_arcs_ != function.blocks - 1) {
      in_.FailDamaged("a function's graph is incomplete");
    }
  }

  void ReadFunction() {
    CheckLastFunction();
    blocks_with_arcs_ = 0;
    NotesFunction& function = notes_.functions.emplace_back();
    function.id = in_.U32();
    function.line_checksum = in_.U32();
    function.graph_checksum = in_.U32();
    function.name = String();
    in_.Skip(4);
    function.file = String();
    function.line = in_.U32();
    function.column = in_.U32();
  }

  NotesFunction& Current() {
    if (notes_.functions.empty()) in_.FailDamaged("a graph belongs to no function");
    return notes_.functions.back();
  }

  void ReadBlocks() {
    if (Current().blocks != 0) in_.FailDamaged("a function has two graphs");
    Current().blocks = in_.U32();
  }

  void ReadArcs(size_t end) {
    NotesFunction& function = Current();
    const uint32_t from = in_.U32();
    if (from != (blocks_with_arcs_ == 0 ? kEntryBlock : blocks_with_arcs_ + 1)) {
      in_.FailDamaged("the blocks are out of order");
    }
    ++blocks_with_arcs_;
    while (in_.offset() < end) {
      const uint32_t to = in_.U32();
      const uint32_t flags = in_.U32();
      if (to >= function.blocks || to == kEntryBlock) in_.FailDamaged("an arc leads to no block");
      function.arcs.push_back({from, to, (flags & kOnTree) == 0, (flags & kFake) != 0});
    }
  }

  std::string_view path_;
  ByteCursor in_;
  Notes notes_;
  uint32_t blocks_with_arcs_ = 0;
};

// CRC-32 with the high bit first, over the text and its closing zero.
uint32_t GccChecksum(uint32_t sum, std::string_view text) {
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size()) sum ^= uint32_t{static_cast<uint8_t>(text[i])} << 24;
    for (int bit = 0; bit < 8; ++bit) sum = sum << 1 ^ (sum >> 31) * 0x04c11db7;
  }
  return sum;
}

}  // namespace

uint32_t LineChecksum(uint32_t line, std::string_view file, std::string_view name) {
  return GccChecksum(GccChecksum(line, file), name);
}

uint32_t ExternalId(std::string_view name) { return GccChecksum(0, name) & 0x7fffffff; }

Notes ReadNotes(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("oncg")) return NotesReader(bytes, path, std::endian::little).Read();
  if (bytes.starts_with("gcno")) return NotesReader(bytes, path, std::endian::big).Read();
  Fail(path, ": is not a file of GCC's notes; remove it, or compile its object again");
}

}  // namespace fdo
