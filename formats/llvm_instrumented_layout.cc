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
    section.Skip(since == kVtableNamesSince ? SaturatingAdd(size, -size % 8) : size);
  }
  if (version >= 4) SkipSummary(in);
  if (version >= 4 && (version_and_flags & kContextSensitiveFlag) != 0) SkipSummary(in);
  CheckHashTable(in, table_offset, version);
}

}  // namespace fdo
