#include "perf/spe_recording.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"

namespace fdo {
namespace {

constexpr size_t kTraceHeaderSize = 48;
constexpr size_t kLongestRecord = 2048;

// What has to wait for the end of the chunk before. That is nothing if the chunk starts as a record
// does; otherwise it may start inside a packet, and the decoder needs a few records to fall in
// step.
std::string_view UncertainHead(std::string_view chunk) {
  constexpr int kRecords = 3;
  const std::string_view start = chunk.substr(0, (kRecords + 1) * kLongestRecord);
  SpeDecoder decoder(start);
  SpeRecord record;
  if (decoder.Next(record) && decoder.from_record().size() == start.size() && start[0] == '\xb0' &&
      decoder.unknown_packets() == 0) {
    return {};
  }
  for (int i = 1; i < kRecords; ++i) {
    if (!decoder.Next(record)) return start.size() == chunk.size() ? chunk : "";
  }
  return start.substr(0, start.size() - decoder.from_record().size());
}

// Gives back the pages behind a reader that moves forwards through a file.
class PageReleaser {
 public:
  PageReleaser(const MappedFile& file, const char* start) : file_(file), from_(start) {}

  void Advance(const char* at) {
    if (at - from_ >= kStep) ReleaseUpTo(at);
  }

  // Reading also mapped the pages around.
  void ReleaseUpTo(const char* at) {
    const size_t begin = (from_ - file_.bytes().data()) / kStep * kStep;
    const size_t end = ((at - file_.bytes().data()) / kStep + 1) * kStep;
    file_.Release(file_.bytes().substr(begin, end - begin));
    from_ = at;
  }

 private:
  static constexpr ptrdiff_t kStep = 2 << 20;

  const MappedFile& file_;
  const char* from_;
};

}  // namespace

void SpeTally::Add(const SpeTally& other) {
  for (const auto field :
       {&SpeTally::records, &SpeTally::branches, &SpeTally::previous_targets,
        &SpeTally::not_retired, &SpeTally::of_unknown_threads, &SpeTally::unplaced,
        &SpeTally::placed_by_address, &SpeTally::cut_records, &SpeTally::unknown_packets,
        &SpeTally::buffers, &SpeTally::truncated_buffers, &SpeTally::buffers_with_collisions}) {
    this->*field += other.*field;
  }
}

// Turns the records of one buffer into samples.
class SpeRecording::Sink {
 public:
  Sink(const SpeRecording& recording, const Chunk& chunk, const Visitor& visit, int worker)
      : finder_(recording.processes_, chunk.buffer), visit_(visit), worker_(worker) {
    sample_.event = recording.event_;
  }

  void Add(const SpeRecord& record) {
    using By = SpeProcesses::Place::By;
    ++tally.records;
    if (!record.retired) return void(++tally.not_retired);
    const SpeProcesses::Place place = finder_.Find(record);
    if (place.by == By::kUnknownThread) return void(++tally.of_unknown_threads);
    if (place.by == By::kNothing) return void(++tally.unplaced);
    if (place.by == By::kAddress) ++tally.placed_by_address;
    tally.branches += record.is_branch ? 1 : 0;
    tally.previous_targets += record.previous_target != 0 ? 1 : 0;
    const uint64_t flags = (record.mispredicted ? RawBranch::kMispredicted : 0) |
                           (record.not_taken ? RawBranch::kNotTaken : 0);
    stack_ = {record.address, record.target, flags, 0, record.previous_target, 0};
    if constexpr (std::endian::native == std::endian::big) {
      for (uint64_t& word : stack_) word = SwapBytes(word);
    }
    const char* second = reinterpret_cast<const char*>(stack_.data()) + RawBranch::kSize;
    sample_.branches = {second - (record.is_branch ? RawBranch::kSize : 0),
                        second + (record.previous_target != 0 ? RawBranch::kSize : 0)};
    sample_.ip = record.address;
    sample_.pid = place.pid;
    sample_.time = place.time;
    visit_(sample_, worker_);
  }

  // Returns the record that is left unfinished.
  std::string_view AddAll(std::string_view bytes, PageReleaser* pages = nullptr) {
    SpeDecoder decoder(bytes);
    for (SpeRecord record; decoder.Next(record);) {
      Add(record);
      if (pages != nullptr) pages->Advance(decoder.from_record().data());
    }
    tally.cut_records += decoder.cut_records();
    tally.unknown_packets += decoder.unknown_packets();
    return decoder.from_record();
  }

  SpeTally tally;

 private:
  SpeProcesses::Finder finder_;
  const Visitor& visit_;
  int worker_;
  RawSample sample_;
  std::array<uint64_t, 6> stack_ = {};
};

SpeRecording::SpeRecording(const RecordingIndex& index, const RecordParser& parser,
                           const MappedFile& file, int jobs, Diagnostics& diagnostics)
    : parser_(parser),
      file_(file),
      jobs_(jobs),
      diagnostics_(diagnostics),
      processes_(index_, parser) {
  index_ = index;
  index_.undecoded_trace = TraceKind::kNone;
}

void SpeRecording::AddRecords(std::string_view records) {
  const std::string_view file = file_.bytes();
  const bool in_file = std::less_equal()(file.data(), records.data()) &&
                       std::less()(records.data(), file.data() + file.size());
  PageReleaser pages(file_, records.data());
  while (const std::optional<Record> record = ParseRecord(records, parser_.order())) {
    const size_t header_size = std::min(Record::kHeaderSize + record->body.size(), record->size);
    AddRecord(*record, in_file ? records.substr(header_size, record->size - header_size) : "");
    records.remove_prefix(record->size);
    if (in_file) pages.Advance(records.data());
  }
  if (!in_file) return;
  // A file is most often cut off inside the trace, which can be used as far as it goes.
  if (records.size() > kTraceHeaderSize &&
      Load<uint32_t>(records.data(), parser_.order()) == Record::kTraceData) {
    AddRecord({Record::kTraceData, 0,
               records.substr(Record::kHeaderSize, kTraceHeaderSize - Record::kHeaderSize)},
              records.substr(kTraceHeaderSize));
  }
  pages.ReleaseUpTo(records.data());
}

void SpeRecording::AddRecord(const Record& record, std::string_view payload) {
  ByteCursor cursor(record.body, index_.path, parser_.order());
  if (record.type == Record::kTraceData && !payload.empty()) {
    cursor.Skip(8);
    Chunk chunk{.bytes = payload, .offset = cursor.U64()};
    cursor.Skip(8);
    chunk.queue = cursor.U32();
    chunk.buffer.thread = cursor.U32();
    chunk.buffer.cpu = cursor.U32();
    chunks_.push_back(chunk);
  } else if (record.type == Record::kTraceInfo && cursor.remaining() >= 24) {
    // The older form has two words and starts with the PMU's type. The newer has it third.
    cursor.Skip(cursor.remaining() >= 40 ? 24 : 8);
    const auto event = std::ranges::find(index_.events, cursor.U64(), &RecordedEvent::type);
    if (event != index_.events.end()) event_ = event - index_.events.begin();
  } else if (record.type == PERF_RECORD_AUX) {
    cursor.Skip(16);
    const uint64_t flags = cursor.U64();
    ++buffers_.buffers;
    if ((flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) != 0) {
      ++buffers_.truncated_buffers;
    }
    if ((flags & PERF_AUX_FLAG_COLLISION) != 0) ++buffers_.buffers_with_collisions;
  } else {
    processes_.Add(record);
  }
}

void SpeRecording::Finish() {
  processes_.Finish();
  RecordedEvent& event = index_.events[event_];
  if (event.name.starts_with("pmu")) event.name = "arm_spe";
}

SpeTally SpeRecording::Decode(const Visitor& visit) const {
  std::vector<Ends> ends(chunks_.size());
  std::vector<SpeTally> tallies(jobs_);
  ParallelFor(jobs_, chunks_.size(), [&](size_t i, int worker) {
    const std::string_view bytes = chunks_[i].bytes;
    Sink sink(*this, chunks_[i], visit, worker);
    PageReleaser pages(file_, bytes.data());
    ends[i].head = UncertainHead(bytes);
    ends[i].tail = sink.AddAll(bytes.substr(ends[i].head.size()), &pages);
    pages.ReleaseUpTo(bytes.data() + bytes.size() - 1);
    tallies[worker].Add(sink.tally);
    diagnostics_.Progress("counting", i, chunks_.size());
  });
  SpeTally tally = DecodeEnds(ends, visit);
  for (const SpeTally& part : tallies) tally.Add(part);
  tally.Add(buffers_);
  return tally;
}

// A record may go on in its queue's next chunk.
SpeTally SpeRecording::DecodeEnds(const std::vector<Ends>& ends, const Visitor& visit) const {
  struct Queue {
    uint64_t offset = 0;
    std::string unfinished;
  };
  std::unordered_map<uint32_t, Queue> queues;
  SpeTally tally;
  for (size_t i = 0; i < chunks_.size(); ++i) {
    const Chunk& chunk = chunks_[i];
    const auto [head, tail] = ends[i];
    auto& [offset, unfinished] = queues[chunk.queue];
    const auto give_up = [&] {
      tally.cut_records += std::exchange(unfinished, {}).empty() ? 0 : 1;
    };
    if (std::exchange(offset, chunk.offset + chunk.bytes.size()) != chunk.offset) give_up();
    if (!head.empty()) {
      Sink sink(*this, chunk, visit, 0);
      unfinished = std::string(sink.AddAll(StrCat(unfinished, head)));
      tally.Add(sink.tally);
    }
    if (head.size() < chunk.bytes.size()) give_up();
    if (!tail.empty()) unfinished = tail.substr(0, kLongestRecord);
    if (unfinished.size() >= kLongestRecord) give_up();
    if (head.empty() && tail.empty()) continue;
    PageReleaser(file_, chunk.bytes.data()).ReleaseUpTo(&chunk.bytes.back());
  }
  for (const auto& [index, queue] : queues) tally.cut_records += queue.unfinished.empty() ? 0 : 1;
  return tally;
}

}  // namespace fdo
