#include "perf/perf_records.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace fdo {
namespace {

// Newer than the kernel headers that we may be built with.
constexpr uint64_t kBranchHardwareIndex = 1 << 17;
constexpr uint64_t kReadLost = 1 << 4;

constexpr size_t kMaxEvents = 1 << 16;

// simpleperf's own types use `misc` for the high half of the size.
constexpr uint32_t kFirstSimpleperfType = 32769;
constexpr uint32_t kLastSimpleperfType = 32799;

// A big-endian compiler allocates bit-fields from the other end of the word.
uint64_t BitField(uint64_t word, unsigned position, unsigned width, std::endian order) {
  if (order == std::endian::big) position = 64 - position - width;
  return word >> position & ((uint64_t{1} << width) - 1);
}

bool LeavesBranchesOut(uint64_t filter) {
  constexpr uint64_t kSomeKinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
                                  PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
                                  PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL |
                                  PERF_SAMPLE_BRANCH_ABORT_TX;
  if ((filter & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) return true;
  // Stacks that perf inject made have no filter bit at all.
  return (filter & PERF_SAMPLE_BRANCH_ANY) == 0 && (filter & kSomeKinds) != 0;
}

// For files that lost, or never had, their table of event names.
std::string GuessEventName(uint32_t type, uint64_t config) {
  constexpr std::array kHardware = {"cycles",       "instructions", "cache-references",
                                    "cache-misses", "branches",     "branch-misses"};
  constexpr std::array kSoftware = {
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
  const uint32_t which = config;  // Hybrid CPUs name the kind of core in the high half.
  if (type == PERF_TYPE_HARDWARE && which < kHardware.size()) return kHardware[which];
  if (type == PERF_TYPE_SOFTWARE && which < kSoftware.size()) return kSoftware[which];
  if (type == PERF_TYPE_RAW) return "r" + Hex(config);
  return StrCat("pmu", type, "/config=0x", Hex(config), '/');
}

// Like ByteCursor, but a short sample is only dropped, and this is the innermost loop.
class FieldReader {
 public:
  FieldReader(std::string_view bytes, std::endian order) : rest_(bytes), order_(order) {}

  std::string_view Items(uint64_t count, size_t size) {
    if (count > rest_.size() || count * size > rest_.size()) {
      failed_ = true;
      return {};
    }
    const std::string_view items(rest_.data(), count * size);
    rest_.remove_prefix(items.size());
    return items;
  }

  template <class T = uint64_t>
  T Next() {
    const std::string_view bytes = Items(1, sizeof(T));
    return bytes.empty() ? 0 : Load<T>(bytes.data(), order_);
  }

  void SkipWords(uint64_t present) { Items(std::popcount(present), 8); }
  bool failed() const { return failed_; }

 private:
  std::string_view rest_;
  std::endian order_;
  bool failed_ = false;
};

void SkipCounterValues(FieldReader& fields, uint64_t format) {
  const uint64_t members = (format & PERF_FORMAT_GROUP) != 0 ? fields.Next() : 1;
  fields.SkipWords(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  fields.Items(members, 8 * (1 + std::popcount(format & (PERF_FORMAT_ID | kReadLost))));
}

void ConvertFromBigEndian(RawSample& sample, std::string& scratch) {
  scratch.clear();
  for (size_t i = 0; i < sample.frame_count(); ++i)
    AppendInteger(scratch, SwapBytes(sample.frame(i)));
  for (size_t i = 0; i < sample.branch_count(); ++i) {
    const RawBranch swapped = sample.branch(i);
    const auto field = [&](unsigned position, unsigned width) {
      return BitField(SwapBytes(swapped.flags), position, width, std::endian::big) << position;
    };
    RawBranch{SwapBytes(swapped.from), SwapBytes(swapped.to),
              field(0, 1) | field(RawBranch::kSpeculationShift, 2)}
        .AppendTo(scratch);
  }
  sample.branches = std::string_view(scratch).substr(sample.call_chain.size());
  sample.call_chain = std::string_view(scratch).substr(0, sample.call_chain.size());
}

}  // namespace

uint64_t ExtendedRecordSize(const Record& record, std::string_view bytes, std::endian order) {
  if (record.type >= kFirstSimpleperfType && record.type <= kLastSimpleperfType) {
    return uint64_t{record.misc} << 16 | record.size;
  }
  if (record.type != Record::kTraceData && record.type != Record::kTracingData) return record.size;
  const size_t length_size = record.type == Record::kTraceData ? 8 : 4;
  if (record.size < Record::kHeaderSize + length_size) return 0;
  if (record.size > bytes.size()) return record.size;
  const char* length = bytes.data() + Record::kHeaderSize;
  if (record.type == Record::kTraceData) {
    return record.size + std::min<uint64_t>(Load<uint64_t>(length, order), bytes.size());
  }
  // Old simpleperf counts the tracing data inside the record.
  return record.size > 16 ? record.size : record.size + uint64_t{Load<uint32_t>(length, order)};
}

RecordedEvent RecordParser::AddEvent(std::string_view attr, std::string_view ids,
                                     std::string_view path) {
  if (layouts_.size() == kMaxEvents) {
    Fail(path, ": has more than ", kMaxEvents, " events, which is the limit; record fewer");
  }
  std::string padded(attr.substr(0, PERF_ATTR_SIZE_VER2));
  padded.resize(PERF_ATTR_SIZE_VER2);
  ByteCursor fields(padded, path, order_);
  RecordedEvent event;
  EventLayout& layout = layouts_.emplace_back();
  event.type = fields.U32();
  fields.Skip(4);
  event.config = fields.U64();
  layout.period = fields.U64();
  layout.sample_type = fields.U64();
  layout.read_format = fields.U64();
  const uint64_t flags = fields.U64();
  const uint32_t wakeup_events = fields.U32();
  fields.Seek(offsetof(perf_event_attr, config1));
  event.config1 = fields.U64();
  event.config2 = fields.U64();
  if (event.config1 == RecordedEvent::kBurstsMark) {
    event.bursts = event.config2;
    event.branches_per_millisecond = wakeup_events;
  }
  const uint64_t branch_filter = fields.U64();

  const auto flag = [&](unsigned position) { return BitField(flags, position, 1, order_) != 0; };
  event.name = GuessEventName(event.type, event.config);
  event.excludes_user = flag(4);
  event.excludes_kernel = flag(5);
  event.period = flag(10) ? 0 : layout.period;
  event.frequency_mode = flag(10) && (layout.sample_type & PERF_SAMPLE_PERIOD) != 0;
  layout.period = std::max<uint64_t>(event.period, 1);
  event.has_call_chains = (layout.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
  event.defers_call_chains = event.has_call_chains && flag(38);
  event.has_branch_stacks = (layout.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0;
  event.branches_are_filtered = event.has_branch_stacks && LeavesBranchesOut(branch_filter);
  layout.tags_all_records = flag(18);
  layout.has_hardware_index = (branch_filter & kBranchHardwareIndex) != 0;

  for (ByteCursor cursor(ids, path, order_); cursor.remaining() >= 8;) {
    event_by_id_[cursor.U64()] = layouts_.size() - 1;
  }
  return event;
}

bool RecordParser::timed() const {
  return std::ranges::all_of(layouts_, [](const EventLayout& layout) {
    return layout.tags_all_records && (layout.sample_type & PERF_SAMPLE_TIME) != 0;
  });
}

uint32_t RecordParser::EventWithId(uint64_t id) const {
  if (const auto found = event_by_id_.find(id); found != event_by_id_.end()) return found->second;
  return layouts_.size() == 1 || (id == 0 && !layouts_.empty()) ? 0 : kNoEvent;
}

uint32_t RecordParser::LookUpEventOfSample(const Record& record) const {
  if (layouts_.empty()) return kNoEvent;
  // perf sees to it that the id has the same position for every event.
  const uint64_t type = layouts_[0].sample_type;
  FieldReader fields(record.body, order_);
  if ((type & PERF_SAMPLE_IDENTIFIER) == 0) {
    if ((type & PERF_SAMPLE_ID) == 0) return 0;
    fields.SkipWords(type &
                     (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
  }
  const uint64_t id = fields.Next();
  return fields.failed() ? kNoEvent : EventWithId(id);
}

bool RecordParser::ParseSample(const Record& record, RawSample& sample,
                               std::string& scratch) const {
  sample = {};
  sample.event = EventOfSample(record);
  if (sample.event == kNoEvent) return false;
  sample.in_guest = record.in_guest();
  const EventLayout& layout = layouts_[sample.event];
  const auto has = [&](uint64_t field) { return (layout.sample_type & field) != 0; };
  FieldReader fields(record.body, order_);
  if (has(PERF_SAMPLE_IDENTIFIER)) fields.Next();
  if (has(PERF_SAMPLE_IP)) sample.ip = fields.Next();
  if (has(PERF_SAMPLE_TID)) {
    sample.pid = fields.Next<uint32_t>();
    fields.Next<uint32_t>();
  }
  if (has(PERF_SAMPLE_TIME)) sample.time = fields.Next();
  for (const uint64_t unused :
       {PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU}) {
    if (has(unused)) fields.Next();
  }
  sample.period = has(PERF_SAMPLE_PERIOD) ? fields.Next() : layout.period;
  if (has(PERF_SAMPLE_READ)) SkipCounterValues(fields, layout.read_format);
  if (has(PERF_SAMPLE_CALLCHAIN)) sample.call_chain = fields.Items(fields.Next(), 8);
  if (has(PERF_SAMPLE_RAW)) {
    const std::string_view raw = fields.Items(fields.Next<uint32_t>(), 1);
    if (raw.starts_with(RawValue::kMark)) sample.values = raw.substr(RawValue::kMark.size());
  }
  // An empty stack may or may not have a hardware index; we need nothing that follows it.
  if (const uint64_t depth = has(PERF_SAMPLE_BRANCH_STACK) ? fields.Next() : 0) {
    if (layout.has_hardware_index) fields.Next();
    sample.branches = fields.Items(depth, RawBranch::kSize);
  }
  if (order_ == std::endian::big) ConvertFromBigEndian(sample, scratch);
  return !fields.failed();
}

uint64_t RecordParser::TimeOf(const Record& record) const {
  const auto word_from_end = [&](size_t index) -> uint64_t {
    const std::string_view body = record.body;
    return 8 * index > body.size() ? 0 : Load<uint64_t>(&body[body.size() - 8 * index], order_);
  };
  uint32_t event = 0;
  if ((layouts_[0].sample_type & PERF_SAMPLE_IDENTIFIER) != 0)
    event = EventWithId(word_from_end(1));
  const uint64_t after_time =
      layouts_[event == kNoEvent ? 0 : event].sample_type &
      (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
  const uint64_t time = word_from_end(1 + std::popcount(after_time));
  return time == ~uint64_t{0} ? 0 : time;
}

RecordOrigin RecordParser::OriginOf(const Record& record) const {
  const std::string_view body = record.body;
  const bool identified = (layouts_[0].sample_type & PERF_SAMPLE_IDENTIFIER) != 0;
  const uint32_t event = identified && body.size() >= 8
                             ? EventWithId(Load<uint64_t>(&body[body.size() - 8], order_))
                             : 0;
  const uint64_t fields = layouts_[event == kNoEvent ? 0 : event].sample_type &
                          (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                           PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
  const size_t size = size_t{8} * std::popcount(fields);
  RecordOrigin origin;
  if (size > body.size()) return origin;
  const auto from_end = [&](size_t bytes) {
    return Load<uint32_t>(&body[body.size() - bytes], order_);
  };
  if ((fields & PERF_SAMPLE_TID) != 0) origin.pid = from_end(size);
  if ((fields & PERF_SAMPLE_CPU) != 0) origin.cpu = from_end(identified ? 16 : 8);
  return origin;
}

}  // namespace fdo
