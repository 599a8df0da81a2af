// The records of perf.data: where each ends, and where the fields of a sample lie.

#ifndef FDO_PERF_PERF_RECORDS_H_
#define FDO_PERF_PERF_RECORDS_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/byte_cursor.h"
#include "perf/recording.h"

namespace fdo {

struct Record {
  static constexpr size_t kHeaderSize = 8;
  // NOLINTNEXTLINE(performance-enum-size): a file may hold any 32-bit type.
  enum Type : uint32_t {
    kMmap = 1,
    kLost = 2,
    kComm = 3,
    kFork = 7,
    kSample = 9,
    kMmap2 = 10,
    kLostSamples = 13,
    kDeferredChain = 22,
    kAttr = 64,  // From here on perf writes them, not the kernel.
    kTracingData = 66,
    kBuildId = 67,
    kTraceInfo = 70,
    kTraceData = 71,
    kEventUpdate = 78,
    kFeature = 80,
    kCompressed = 81,
    kCompressedPadded = 83,
  };

  uint32_t type = 0;
  uint16_t misc = 0;
  std::string_view body;
  uint64_t size = 0;  // To the next record: header, body and any payload behind them.

  bool in_kernel() const { return (misc & 7) == 1; }
  bool in_guest() const { return (misc & 7) == 4 || (misc & 7) == 5; }
};

// Sizes that do not fit the header, for the few types that have them. Less than a header if bad.
uint64_t ExtendedRecordSize(const Record& record, std::string_view bytes, std::endian order);

// The record at the start of `bytes`; nothing if it is not whole or its size is impossible.
inline std::optional<Record> ParseRecord(std::string_view bytes, std::endian order) {
  if (bytes.size() < Record::kHeaderSize) return std::nullopt;
  Record record{Load<uint32_t>(bytes.data(), order),
                Load<uint16_t>(bytes.data() + 4, order),
                {},
                Load<uint16_t>(bytes.data() + 6, order)};
  const uint64_t stated = record.size;
  if (record.type >= Record::kTracingData) record.size = ExtendedRecordSize(record, bytes, order);
  if (record.size < Record::kHeaderSize || record.size > bytes.size()) return std::nullopt;
  if (stated >= Record::kHeaderSize) {
    record.body = {bytes.data() + Record::kHeaderSize, stated - Record::kHeaderSize};
  }
  return record;
}

// The parts of perf_event_attr that decide how an event's records are laid out.
struct EventLayout {
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t period = 1;
  bool has_hardware_index = false;
  bool tags_all_records = false;  // sample_id_all
};

// Where a kernel record other than a sample was written, as far as its trailer says.
struct RecordOrigin {
  uint32_t pid = kUnknownPid;
  std::optional<uint32_t> cpu;
};

// Tells which event a record belongs to, and reads it in that event's layout.
class RecordParser {
 public:
  static constexpr uint32_t kNoEvent = ~uint32_t{0};

  explicit RecordParser(std::endian order = std::endian::little) : order_(order) {}

  // `attr` is a perf_event_attr of any size and `ids` its array of ids.
  RecordedEvent AddEvent(std::string_view attr, std::string_view ids, std::string_view path);

  std::endian order() const { return order_; }
  size_t event_count() const { return layouts_.size(); }

  // Whether samples and the other records all carry timestamps.
  bool timed() const;

  uint32_t EventWithId(uint64_t id) const;
  uint32_t EventOfSample(const Record& record) const {
    return layouts_.size() == 1 ? 0 : LookUpEventOfSample(record);
  }

  // False if the sample is of no known event or too short. `scratch` may come to back the views.
  bool ParseSample(const Record& record, RawSample& sample, std::string& scratch) const;

  // The timestamp in the trailer of any other kernel record; 0 if there is none.
  uint64_t TimeOf(const Record& record) const;
  RecordOrigin OriginOf(const Record& record) const;

 private:
  uint32_t LookUpEventOfSample(const Record& record) const;

  std::endian order_;
  std::vector<EventLayout> layouts_;
  std::unordered_map<uint64_t, uint32_t> event_by_id_;
};

}  // namespace fdo

#endif  // FDO_PERF_PERF_RECORDS_H_
