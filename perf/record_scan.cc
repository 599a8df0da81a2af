#include "perf/record_scan.h"

#include <algorithm>

#include "base/parallel.h"
#include "perf/index_builder.h"

namespace fdo {
namespace {

// A multiple of the largest piece in which the kernel maps a file.
constexpr size_t kBlockSize = 4 << 20;

bool StartsPlausibleChain(std::string_view bytes, std::endian order) {
  constexpr int kLinks = 6;
  constexpr uint32_t kHighestLikelyType = 127;
  for (int i = 0; i < kLinks && !bytes.empty(); ++i) {
    const std::optional<Record> record = ParseRecord(bytes, order);
    if (!record || record->type == 0 || record->type > kHighestLikelyType) return false;
    bytes.remove_prefix(record->size);
  }
  return true;
}

// Nearly all records start at a multiple of 8. A wrong guess only costs a second scan.
size_t GuessRecordStart(std::string_view records, size_t from, std::endian order) {
  const size_t end = std::min(records.size(), from + UINT16_MAX);
  for (size_t at = from; at < end; at += 8) {
    if (StartsPlausibleChain(records.substr(at), order)) return at;
  }
  return from;
}

}  // namespace

void ScannedBlock::ForEachKept(
    const std::function<void(const Record&, uint64_t offset)>& visit) const {
  std::string_view bodies = kept_bodies;
  for (const KeptRecord& record : kept) {
    visit({record.type, record.misc, bodies.substr(0, record.body_size)}, record.offset);
    bodies.remove_prefix(record.body_size);
  }
}

// A new thread has a fork record too, with its process's id twice.
bool ScannedBlock::StartsProcesses() const {
  bool starts = false;
  ForEachKept([&](const Record& record, uint64_t) {
    starts |= record.type == Record::kFork && record.body.size() >= 8 &&
              record.body.substr(0, 4) != record.body.substr(4, 4);
  });
  return starts;
}

ScannedBlock ScanBlock(std::string_view bytes, size_t limit, const RecordParser& parser,
                       const Recording::Visitor& visit, int worker) {
  RawSample sample;
  std::string scratch;
  ScannedBlock block;
  block.samples_by_event.resize(parser.event_count());
  size_t at = 0;
  while (at < limit) {
    const std::optional<Record> record = ParseRecord(bytes.substr(at), parser.order());
    if (!record) break;
    // Samples tend to have one size, so this is most often a header that we will need.
    __builtin_prefetch(bytes.data() + std::min<size_t>(at + 16 * record->size, bytes.size()));
    if (record->type == Record::kSample) {
      ++block.samples;
      const uint32_t event = parser.EventOfSample(*record);
      if (event != RecordParser::kNoEvent) ++block.samples_by_event[event];
      if (visit && parser.ParseSample(*record, sample, scratch)) visit(sample, worker);
    } else if (record->type == Record::kCompressed || record->type == Record::kCompressedPadded) {
      block.has_compressed_records = true;
    } else if (record->type == Record::kAttr || IndexBuilder::Wants(record->type)) {
      block.kept.push_back(
          {record->type, record->misc, static_cast<uint32_t>(record->body.size()), at});
      block.kept_bodies += record->body;
    }
    at += record->size;
  }
  block.records = bytes.substr(0, at);
  return block;
}

std::vector<ScannedBlock> ScanStream(const MappedFile& file, std::string_view records,
                                     const RecordParser& parser, int jobs, Diagnostics& diagnostics,
                                     EarlyVisit* early) {
  if (records.empty()) return {};
  const size_t skew = (records.data() - file.bytes().data()) % kBlockSize;
  const auto end_of = [&](size_t i) {
    return std::min((i + 1) * kBlockSize - skew, records.size());
  };
  const auto abandon = [&] {
    if (early != nullptr) early->abandoned = true;
  };
  const auto scan = [&](size_t i, size_t start, int worker) {
    const Recording::Visitor none;
    const bool visits = early != nullptr && !early->abandoned;
    ScannedBlock block = ScanBlock(records.substr(start), end_of(i) - std::min(start, end_of(i)),
                                   parser, visits ? early->visit : none, worker);
    if (visits && i > 0 && block.StartsProcesses()) abandon();
    ReleaseBlock(file, block.records, jobs);
    return block;
  };

  std::vector<ScannedBlock> blocks((skew + records.size() + kBlockSize - 1) / kBlockSize);
  ParallelFor(jobs, blocks.size(), [&](size_t i, int worker) {
    blocks[i] =
        scan(i, i == 0 ? 0 : GuessRecordStart(records, end_of(i - 1), parser.order()), worker);
    diagnostics.Progress("indexing", i, blocks.size());
  });

  size_t at = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].records.data() != records.data() + at) {
      abandon();
      blocks[i] = scan(i, at, 0);
    }
    at += blocks[i].records.size();
    if (at >= end_of(i)) continue;
    abandon();
    blocks.resize(i + 1);
  }
  return blocks;
}

void ReleaseBlock(const MappedFile& file, std::string_view block, int jobs) {
  const size_t begin = block.data() - file.bytes().data();
  const size_t aligned = begin / kBlockSize * kBlockSize;
  file.Release(file.bytes().substr(aligned, kBlockSize));
  // The sweep is wide, since a worker that lost its CPU may map an edge long after the others left.
  const size_t end = aligned - std::min(aligned, (2 * jobs - 1) * kBlockSize);
  const size_t width = std::min(end, 16 * kBlockSize);
  file.Release(file.bytes().substr(end - width, width));
}

}  // namespace fdo
