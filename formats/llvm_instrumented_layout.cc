#include "formats/llvm_instrumented_layout.h"

#include <algorithm>
#include <array>

#include "base/byte_cursor.h"
#include "base/count.h"
#include "base/line_reader.h"

namespace fdo {
namespace {

constexpr uint64_t kContextSensitiveFlag = uint64_t{1} << 57;
constexpr uint32_t kNewestKnownVersion = 13;

// The header's offsets of optional sections follow the hash table's, each since some version.
constexpr uint32_t kMemoryProfileSince = 8;
constexpr uint32_t kBuildIdsSince = 9;
constexpr uint32_t kTracesSince = 10;
constexpr uint32_t kVtableNamesSince = 12;

void SkipSummary(ByteCursor& in) {
  const uint64_t fields = in.U64();
  const uint64_t cutoffs = in.U64();
  if (fields < 6) in.FailDamaged("the summary is too short");
  in.Items(fields, 8);
  in.Items(cutoffs, 3 * 8);
}

// One name's functions: each a hash, counters, bitmap bytes and value data.
void CheckFunctions(ByteCursor& in, uint64_t size, uint32_t version) {
  in.Expect(size, 1);
  const size_t end = in.offset() + size;
  while (in.offset() < end) {
    in.Skip(8);
    in.Items(in.U64(), 8);
    if (version >= 11) in.Items(in.U64(), 8);
    if (version >= 3) in.Skip(uint64_t{in.U32()} - 4);
  }
  if (in.offset() != end) in.FailDamaged("a function runs into the next");
}

// `in` is at the first bucket. The table of buckets comes after the last.
void CheckHashTable(ByteCursor in, uint64_t table_offset, uint32_t version) {
  ByteCursor table = in;
  table.Seek(table_offset);
  const uint64_t buckets = table.U64();
  uint64_t names = table.U64();
  table.Items(buckets, 8);
  for (uint64_t in_bucket = 0; names > 0; --names, --in_bucket) {
    if (in_bucket == 0) in_bucket = in.U16();
    in.Skip(8);
    const uint64_t name_size = in.U64();
    const uint64_t data_size = in.U64();
    in.Skip(name_size);
    CheckFunctions(in, data_size, version);
  }
}

// Groups of names, each after its size and its compressed size, which is 0 if it is not.
void CheckNames(ByteCursor& in, uint64_t size) {
  constexpr uint64_t kHighestRatio = 1100;  // zlib reaches 1,032.
  in.Expect(size, 1);
  for (const size_t end = in.offset() + size; in.offset() < end;) {
    const uint64_t plain = in.Uleb128();
    if (plain == 0) continue;  // Padding.
    const uint64_t compressed = in.Uleb128();
    in.Skip(compressed == 0 ? plain : compressed);
    if (in.offset() > end || (compressed != 0 && plain / kHighestRatio > compressed)) {
      in.FailDamaged("the size of the names is wrong");
    }
  }
  in.Skip(std::min<uint64_t>(-size % 8, in.remaining()));
}

// One module's part of a raw file. Returns false if its layout is not the one that we know.
bool CheckRawModule(ByteCursor& in, size_t pointer_size) {
  constexpr uint32_t kRawVersion = 10;
  constexpr uint64_t kByteCoverageFlag = uint64_t{1} << 60;
  in.Skip(8);
  const uint64_t version_and_flags = in.U64();
  if (static_cast<uint32_t>(version_and_flags) != kRawVersion) return false;
  std::array<uint64_t, 14> header{};
  for (uint64_t& field : header) field = in.U64();
  const auto [build_ids, functions, before_counters, counters, after_counters, bitmap, after_bitmap,
              names, counters_at, bitmap_at, names_at, vtables, vtable_names, last_kind] = header;
  in.Skip(build_ids);
  uint64_t with_values = 0;
  for (uint64_t i = 0; i < functions; ++i) {
    in.Skip(2 * sizeof(uint64_t) + 4 * pointer_size);
    const uint64_t own_counters = in.U32();
    with_values += in.Bytes(6).find_first_not_of('\0') != std::string_view::npos ? 1 : 0;
    in.Skip(2);
    if (own_counters > counters || in.U32() > bitmap) {
      in.FailDamaged("a function has more counters than the file");
    }
  }
  in.Skip(before_counters);
  in.Items(counters, (version_and_flags & kByteCoverageFlag) != 0 ? 1 : 8);
  for (const uint64_t size : {after_counters, bitmap, after_bitmap}) in.Skip(size);
  CheckNames(in, names);
  in.Items(vtables, pointer_size == 8 ? 24 : 16);
  CheckNames(in, vtable_names);
  // Counters that the program kept in the file as it ran come with no value data.
  for (; with_values > 0 && !in.at_end(); --with_values) in.Skip(uint64_t{in.U32()} - 4);
  return true;
}

// Walks the lines as LLVM will, and leaves whatever is no number for it to refuse.
class TextSizes {
 public:
  TextSizes(std::string_view text, std::string_view path) : lines_(Split(text, '\n')), path_(path) {
    lines_.pop_back();
  }

  void Check() {
    while (!at_end() && lines_[next_].starts_with(':')) {
      if (lines_[next_++] != ":temporal_prof_traces") continue;
      const uint64_t traces = Size();
      next_ += 1 + 2 * traces;
    }
    while (!at_end()) {
      next_ += 2;  // The name and the hash.
      SkipList();
      if (!at_end() && lines_[next_].starts_with('$')) SkipList();
      if (at_end() || !ParseDecimal(lines_[next_])) continue;
      for (uint64_t kinds = Size(); kinds > 0 && !at_end(); --kinds) {
        ++next_;
        for (uint64_t sites = Size(); sites > 0 && !at_end(); --sites) SkipList();
      }
    }
  }

 private:
  bool at_end() const { return next_ >= lines_.size(); }

  uint64_t Size() {
    if (at_end()) return 0;
    std::string_view line = lines_[next_++];
    if (line.starts_with('$')) line = Trim(line.substr(1));
    const std::optional<uint64_t> size =
        line.starts_with("0x") ? ParseHex(line) : ParseDecimal(line);
    if (!size) next_ = lines_.size();
    if (size > lines_.size() - next_) {
      Fail(path_, ": a list of ", *size, " has only ", Plural(lines_.size() - next_, "line"),
           " after it; the file is cut off or damaged, so copy or make it again");
    }
    return size.value_or(0);
  }

  void SkipList() {
    const uint64_t size = Size();
    next_ += size;
  }

  std::vector<std::string_view> lines_;
  std::string_view path_;
  size_t next_ = 0;
};

}  // namespace

bool LooksLikeRawCounters(std::string_view bytes) {
  // For 64 and 32 bits, in either byte order.
  constexpr std::array<std::string_view, 4> kMagics = {"\x81rforpl\xff", "\x81Rforpl\xff",
                                                       "\xfflprofr\x81", "\xfflprofR\x81"};
  return std::ranges::count(kMagics, bytes.substr(0, 8)) > 0;
}

bool LooksLikeIndexedCounters(std::string_view bytes) {
  return bytes.starts_with("\xfflprofi\x81");
}

// Flags such as ":ir", or else a function: its name, its hash and the number of its counters.
bool LooksLikeTextCounters(std::string_view bytes) {
  LineReader lines(bytes, "");
  const auto next = [&] { return Trim(lines.Next().value_or("")); };
  const std::string_view first = next();
  if (first.starts_with(':')) return first.size() > 1 && first.find(' ') == std::string_view::npos;
  return !first.empty() && !ParseDecimal(first) && ParseHex(next().substr(0, 16)) &&
         ParseDecimal(next());
}

void CheckRawCounters(std::string_view bytes, std::string_view path) {
  ByteCursor in(bytes, path, bytes[0] == '\x81' ? std::endian::little : std::endian::big);
  const size_t pointer_size = bytes[1] == 'R' || bytes[6] == 'R' ? 4 : 8;
  // A program's libraries append their own parts, after padding.
  while (CheckRawModule(in, pointer_size)) {
    const size_t next = bytes.find_first_not_of('\0', in.offset());
    if (next == std::string_view::npos || bytes.substr(next, 8) != bytes.substr(0, 8)) return;
    in.Seek(next);
  }
}

void CheckTextCounters(std::string_view text, std::string_view path) {
  TextSizes(text, path).Check();
}

void CheckIndexedCounters(std::string_view bytes, std::string_view path) {
  ByteCursor in(bytes, path);
  in.Skip(8);
  const uint64_t version_and_flags = in.U64();
  const auto version = static_cast<uint32_t>(version_and_flags);
  if (version < 2 || version > kNewestKnownVersion) return;
  in.Skip(2 * 8);
  const uint64_t table_offset = in.U64();
  for (const uint32_t since :
       {kMemoryProfileSince, kBuildIdsSince, kTracesSince, kVtableNamesSince}) {
    const uint64_t offset = version >= since ? in.U64() : 0;
    if (offset == 0) continue;
    if (since == kMemoryProfileSince) {
      Fail(path, ": holds a memory profile, which only llvm-profdata can merge and show; use that");
    }
    ByteCursor section = in;
    section.Seek(offset);
    const uint64_t size = section.U64();
    ByteCursor names = section;
    section.Skip(since == kVtableNamesSince ? SaturatingAdd(size, -size % 8) : size);
    if (since == kVtableNamesSince) CheckNames(names, size);
  }
  if (version >= 4) SkipSummary(in);
  if (version >= 4 && (version_and_flags & kContextSensitiveFlag) != 0) SkipSummary(in);
  CheckHashTable(in, table_offset, version);
}

}  // namespace fdo
