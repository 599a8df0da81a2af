#include "perf/perf_header.h"

#include <array>

#include "base/error.h"

namespace fdo {
namespace {

constexpr uint64_t kPipeHeaderSize = 16;
constexpr uint64_t kSmallestAttr = 64;
constexpr size_t kSectionSize = 16;

struct Section {
  uint64_t offset;
  uint64_t size;

  bool FitsIn(std::string_view file) const {
    return offset <= file.size() && size <= file.size() - offset;
  }
};

Section ReadSection(ByteCursor& cursor) { return {cursor.U64(), cursor.U64()}; }

void ReadAttrs(ByteCursor file, Section attrs, uint64_t stride, IndexBuilder& builder) {
  if (stride < kSmallestAttr + kSectionSize) file.FailDamaged("the size of an event is impossible");
  file.Seek(attrs.offset);
  file.Expect(attrs.size / stride, stride);
  uint64_t id_bytes = 0;
  for (uint64_t i = 0; i < attrs.size / stride; ++i) {
    const std::string_view attr = file.Bytes(stride - kSectionSize);
    const Section ids = ReadSection(file);
    ByteCursor at_ids = file;
    at_ids.Seek(ids.size == 0 ? 0 : ids.offset);
    id_bytes += ids.size;
    if (id_bytes > file.offset() + file.remaining()) file.FailDamaged("the event ids are too many");
    builder.AddEvent(attr, at_ids.Bytes(ids.size));
  }
}

using FeatureMap = std::array<uint64_t, 4>;

FeatureMap ReadFeatureMap(ByteCursor& cursor, std::endian order) {
  FeatureMap map{};
  for (uint64_t& word : map) word = cursor.U64();
  // The map is an array of the writer's `long`, whose size the file does not state. Features with
  // low numbers, which every perf writes, give away a 32-bit big-endian writer.
  if (order == std::endian::big && static_cast<uint32_t>(map[0]) < map[0] >> 32) {
    for (uint64_t& word : map) word = std::rotl(word, 32);
  }
  return map;
}

// Returns false if the file ends before the features do.
bool ReadFeatures(std::string_view file, ByteCursor table, const FeatureMap& map,
                  IndexBuilder& builder) {
  bool whole = true;
  for (unsigned feature = 0; feature < 64 * map.size(); ++feature) {
    if ((map[feature / 64] >> feature % 64 & 1) == 0) continue;
    if (table.remaining() < kSectionSize) return false;
    const Section section = ReadSection(table);
    if (section.FitsIn(file)) {
      builder.AddFeature(feature, file.substr(section.offset, section.size));
    } else {
      whole = false;
    }
  }
  return whole;
}

}  // namespace

bool LooksLikePerfData(std::string_view bytes) {
  return bytes.starts_with("PERFILE2") || bytes.starts_with("2ELIFREP");
}

std::endian PerfByteOrder(std::string_view bytes) {
  return bytes.starts_with('2') ? std::endian::big : std::endian::little;
}

PerfContainer ReadPerfHeader(std::string_view bytes, const std::string& path,
                             IndexBuilder& builder) {
  using FileState = PerfContainer::State;
  const std::endian order = PerfByteOrder(bytes);
  ByteCursor cursor(bytes, path, order);
  cursor.Skip(8);
  if (cursor.U64() == kPipeHeaderSize) return {bytes.substr(kPipeHeaderSize), FileState::kPipe};

  const uint64_t attr_stride = cursor.U64();
  const Section attrs = ReadSection(cursor);
  const Section data = ReadSection(cursor);
  cursor.Skip(kSectionSize);
  const FeatureMap features = ReadFeatureMap(cursor, order);
  ReadAttrs(cursor, attrs, attr_stride, builder);

  cursor.Seek(data.offset);
  if (data.size == 0) return {bytes.substr(data.offset), FileState::kUnfinished};
  if (!data.FitsIn(bytes)) return {bytes.substr(data.offset), FileState::kCutOff};
  const std::string_view records = cursor.Bytes(data.size);
  return {records,
          ReadFeatures(bytes, cursor, features, builder) ? FileState::kWhole : FileState::kCutOff};
}

void AddAttrRecord(const Record& record, const std::string& path, std::endian order,
                   IndexBuilder& builder) {
  ByteCursor cursor(record.body, path, order);
  cursor.Skip(4);
  const uint64_t size = std::max<uint64_t>(cursor.U32(), kSmallestAttr);
  cursor.Seek(0);
  const std::string_view attr = cursor.Bytes(size);
  builder.AddEvent(attr, cursor.Bytes(cursor.remaining()));
}

}  // namespace fdo
