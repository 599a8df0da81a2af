#include "perf/perf_data_reader.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "base/pipeline.h"
#include "perf/compressed_stream.h"
#include "perf/index_builder.h"
#include "perf/perf_header.h"
#include "perf/record_scan.h"
#include "perf/spe_recording.h"

namespace fdo {
namespace {

using State = PerfContainer::State;

// The data.N files of a --threads directory.
std::vector<std::string> StreamsBeside(const std::string& header_path) {
  if (BaseName(header_path) != "data") return {};
  std::vector<std::string> paths =
      ListDirectory(std::filesystem::path(header_path).parent_path() / ".");
  std::erase_if(paths, [](std::string_view path) {
    const std::string_view name = BaseName(path);
    return !name.starts_with("data.") || !ParseDecimal(name.substr(5));
  });
  return paths;
}

class PerfData : public Recording {
 public:
  PerfData(MappedFile file, int jobs, Diagnostics& diagnostics, const SamplePreview& preview)
      : parser_(PerfByteOrder(file.bytes())), jobs_(jobs), diagnostics_(diagnostics) {
    const MappedFile& main = files_.emplace_back(std::move(file));
    index_.path = main.path();
    index_.fingerprint = FingerprintOf(main.bytes());
    IndexBuilder builder(index_, parser_, deferred_chains_);
    const PerfContainer container = ReadPerfHeader(main.bytes(), index_.path, builder);
    EarlyVisit early{preview ? StartPreview(container, builder, preview) : nullptr};
    IndexStream(main, container, builder, &early);
    if (builder.has_sibling_streams() || container.state != State::kWhole) IndexSiblings(builder);
    if (!compressed_.empty() && index_.samples == 0) {
      early.visit = preview ? StartCompressedPreview(builder, preview) : nullptr;
      early.abandoned = false;
    } else if (!compressed_.empty() || files_.size() > 1) {
      early.abandoned = true;
    }
    IndexCompressedStreams(builder, early);
    builder.Finish();
    was_previewed_ = early.visit && !early.abandoned && deferred_chains_.empty();
    if (index_.undecoded_trace == TraceKind::kArmSpe) IndexSpeTrace(container.records);
  }

  void ForEachSample(const Visitor& visit) const override {
    ParallelFor(jobs_, blocks_.size(), [&](size_t i, int worker) {
      VisitSamples(blocks_[i].records, blocks_[i].position, visit, worker);
      ReleaseBlock(*blocks_[i].file, blocks_[i].records, jobs_);
      diagnostics_.Progress("counting", i, blocks_.size());
    });
    InflateAll("counting", [&](std::string_view records, uint64_t position, int worker) {
      VisitSamples(records, position, visit, worker);
    });
  }

  const SpeRecording* spe_trace() const override { return spe_ ? &*spe_ : nullptr; }

 private:
  struct Block {
    const MappedFile* file;
    std::string_view records;
    uint64_t position;  // Rises through the recording.
  };

  // Positions leave room for a stream of any size.
  static constexpr uint64_t kStreamRoom = uint64_t{1} << 48;
  uint64_t NextStreamPosition() { return stream_count_++ * kStreamRoom; }

  Visitor StartPreview(const PerfContainer& container, const IndexBuilder& builder,
                       const SamplePreview& preview) const {
    if (container.state != State::kWhole || !index_.timed || builder.has_sibling_streams())
      return nullptr;
    const ScannedBlock first = ScanBlock(
        container.records, std::min(kPreviewedBeginning, container.records.size()), parser_);
    if (first.samples == 0 || first.has_compressed_records) return nullptr;
    return preview(IndexWith({&first, 1}, builder));
  }

  Visitor StartCompressedPreview(const IndexBuilder& builder, const SamplePreview& preview) const {
    if (!index_.timed) return nullptr;
    std::vector<ScannedBlock> first;
    for (const Block& outer : compressed_) {
      CompressedStream stream(*outer.file, outer.records, parser_.order());
      while (const std::optional<InflatedRecords> part = stream.Next()) {
        first.push_back(ScanBlock(part->records, part->records.size(), parser_));
        if (part->position + part->records.size() >= kPreviewedBeginning / compressed_.size())
          break;
      }
    }
    return preview(IndexWith(first, builder));
  }

  // A finished copy of the index so far, with these blocks too.
  RecordingIndex IndexWith(std::span<const ScannedBlock> blocks,
                           const IndexBuilder& builder) const {
    RecordingIndex beginning = index_;
    IndexBuilder own(builder, beginning);
    for (const ScannedBlock& block : blocks) AddToIndex(block, 0, beginning, own);
    own.Finish();
    return beginning;
  }

  std::vector<ScannedBlock> ScanWithEvents(const MappedFile& file, const PerfContainer& container,
                                           IndexBuilder& builder, EarlyVisit* early) {
    size_t leading = 0;
    if (container.state == State::kPipe) {
      // Samples cannot be told apart without their events, which nearly always come first.
      while (const auto record = ParseRecord(container.records.substr(leading), parser_.order())) {
        if (record->type < Record::kAttr) break;
        if (record->type == Record::kAttr)
          AddAttrRecord(*record, index_.path, parser_.order(), builder);
        leading += record->size;
      }
    }
    const size_t known_events = parser_.event_count();
    std::vector<ScannedBlock> blocks =
        ScanStream(file, container.records, parser_, jobs_, diagnostics_, early);
    if (container.state != State::kPipe) return blocks;
    for (const ScannedBlock& block : blocks) {
      block.ForEachKept([&](const Record& record, uint64_t offset) {
        const bool late = block.records.data() + offset >= container.records.data() + leading;
        if (record.type == Record::kAttr && late)
          AddAttrRecord(record, index_.path, parser_.order(), builder);
      });
    }
    if (parser_.event_count() == known_events) return blocks;
    return ScanStream(file, container.records, parser_, jobs_, diagnostics_);
  }

  void IndexStream(const MappedFile& file, const PerfContainer& container, IndexBuilder& builder,
                   EarlyVisit* early = nullptr) {
    const std::vector<ScannedBlock> scanned = ScanWithEvents(file, container, builder, early);
    if (parser_.event_count() == 0) {
      Fail(index_.path, ": describes no event, so it holds no recording; record again");
    }
    const uint64_t start = NextStreamPosition();
    size_t size = 0;
    for (const ScannedBlock& block : scanned) {
      AddToIndex(block, start + size, index_, builder);
      if (block.samples > 0) blocks_.push_back({&file, block.records, start + size});
      size += block.records.size();
    }
    if (std::ranges::any_of(scanned, &ScannedBlock::has_compressed_records)) {
      compressed_.push_back({&file, container.records.substr(0, size), NextStreamPosition()});
    }
    NoteEnding(file, container.state, container.records.substr(size));
  }

  static void AddToIndex(const ScannedBlock& block, uint64_t position, RecordingIndex& index,
                         IndexBuilder& builder) {
    index.samples += block.samples;
    for (size_t event = 0; event < block.samples_by_event.size(); ++event) {
      index.events[event].samples += block.samples_by_event[event];
    }
    block.ForEachKept([&](const Record& record, uint64_t offset) {
      builder.AddRecord(record, position + offset);
    });
  }

  void NoteEnding(const MappedFile& file, State state, std::string_view unread) {
    const size_t offset = unread.data() - file.bytes().data();
    if (state == State::kWhole && unread.find_first_not_of('\0') != std::string_view::npos &&
        unread.size() > UINT16_MAX) {
      Fail(file.path(), ": the record at byte ", offset,
           " has an impossible size; the file is damaged, so copy or record it again");
    }
    const std::string name =
        &file == &files_.front() ? "the file" : std::string(BaseName(file.path()));
    if (state == State::kUnfinished) {
      index_.defects.emplace_back(
          "perf was killed or is still running, so the file is unfinished and has no table of "
          "build ids; every whole record was used. Stop perf with Ctrl-C");
    } else if (state == State::kCutOff) {
      index_.defects.emplace_back(
          "the file is cut off; every whole record was used. Copy it again, or check the disk "
          "that it was recorded to");
    } else if (!unread.empty()) {
      index_.defects.push_back(StrCat(name, " is cut off or ends in stray data (",
                                      Plural(unread.size(), "byte"), " from byte ", offset,
                                      "); every whole record before that was used"));
    }
  }

  void IndexSiblings(IndexBuilder& builder) {
    const std::vector<std::string> paths = StreamsBeside(index_.path);
    if (paths.empty() && builder.has_sibling_streams()) {
      Fail(index_.path,
           ": was recorded with --threads, and its data.N files are not beside it; "
           "name the whole directory");
    }
    for (const std::string& path : paths) {
      const MappedFile& file = files_.emplace_back(path);
      index_.fingerprint += FingerprintOf(file.bytes());
      IndexStream(file, {file.bytes(), State::kWhole}, builder);
    }
  }

  void IndexCompressedStreams(IndexBuilder& builder, EarlyVisit& early) {
    std::mutex mutex;
    std::map<uint64_t, ScannedBlock> blocks;  // By position.
    const auto scan = [&](std::string_view records, uint64_t position, int worker) {
      const Visitor none;
      ScannedBlock block =
          ScanBlock(records, records.size(), parser_, early.abandoned ? none : early.visit, worker);
      if (position % kStreamRoom >= kPreviewedBeginning && block.StartsProcesses()) {
        early.abandoned = true;
      }
      const std::scoped_lock lock(mutex);
      blocks[position] = std::move(block);
    };
    const bool is_whole = InflateAll("indexing", scan);
    for (const auto& [position, block] : blocks) AddToIndex(block, position, index_, builder);
    if (index_.defects.empty() && !is_whole) {
      index_.defects.emplace_back("the compressed data is cut off; every whole record was used");
    }
  }

  // Only a trace needs the context switches and threads, so the first pass does not keep them.
  void IndexSpeTrace(std::string_view records) {
    spe_.emplace(index_, parser_, files_.front(), jobs_, diagnostics_).AddRecords(records);
    for (const Block& outer : compressed_) {
      CompressedStream stream(*outer.file, outer.records, parser_.order());
      while (const auto inner = stream.Next()) spe_->AddRecords(inner->records);
    }
    spe_->Finish();
  }

  void VisitSamples(std::string_view records, uint64_t position, const Visitor& visit,
                    int worker) const {
    RawSample sample;
    std::string scratch;
    std::string chain;
    while (const std::optional<Record> record = ParseRecord(records, parser_.order())) {
      if (record->type == Record::kSample && parser_.ParseSample(*record, sample, scratch)) {
        if (!index_.timed) sample.time = position;
        if (!sample.call_chain.empty()) deferred_chains_.Complete(sample, chain);
        visit(sample, worker);
      }
      records.remove_prefix(record->size);
      position += record->size;
    }
  }

  // Each stream has a thread that inflates it, and its share of the others to `use` the records.
  // Returns whether all streams end with a whole record.
  bool InflateAll(std::string_view task,
                  const std::function<void(std::string_view, uint64_t position, int)>& use) const {
    if (compressed_.empty()) return true;
    const int share = std::max(jobs_ / static_cast<int>(compressed_.size()), 1);
    std::atomic<bool> is_whole = true;
    ParallelFor(jobs_ / share, compressed_.size(), [&](size_t i, int team) {
      const Block& outer = compressed_[i];
      CompressedStream stream(*outer.file, outer.records, parser_.order());
      const auto inflate = [&] {
        diagnostics_.Progress(task, outer.records.size() - stream.outer_bytes_left(),
                              outer.records.size());
        return stream.Next();
      };
      Pipeline<InflatedRecords>::Run(
          share, /*ahead=*/4, inflate, [&](InflatedRecords& part, int member) {
            use(part.records, outer.position + part.position, team * share + member);
          });
      if (stream.ends_inside_a_record()) is_whole = false;
    });
    return is_whole;
  }

  std::deque<MappedFile> files_;
  RecordParser parser_;
  DeferredChains deferred_chains_;
  int jobs_;
  Diagnostics& diagnostics_;
  std::vector<Block> blocks_;      // Those with uncompressed samples.
  std::vector<Block> compressed_;  // Whole streams.
  uint64_t stream_count_ = 0;
  std::optional<SpeRecording> spe_;
};

}  // namespace

bool IsPerfDirectory(const std::string& path) {
  const std::string header = path + "/data";
  if (!IsRegularFile(header) || !LooksLikePerfData(MappedFile(header).bytes())) return false;
  // Otherwise it is a directory of recordings, of which one happens to be called "data".
  return std::ranges::none_of(ListDirectory(path), [&](const std::string& entry) {
    return BaseName(entry) != "data" && IsRegularFile(entry) &&
           LooksLikePerfData(MappedFile(entry).bytes());
  });
}

std::unique_ptr<Recording> OpenPerfData(MappedFile file, int jobs, Diagnostics& diagnostics,
                                        const SamplePreview& preview) {
  return std::make_unique<PerfData>(std::move(file), jobs, diagnostics, preview);
}

}  // namespace fdo
