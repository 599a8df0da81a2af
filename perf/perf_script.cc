#include "perf/perf_script.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/count.h"
#include "base/error.h"
#include "base/line_reader.h"
#include "base/parallel.h"
#include "perf/object_names.h"
#include "perf/perf_script_frames.h"
#include "perf/perf_script_samples.h"

namespace fdo {
namespace {

constexpr size_t kChunkSize = 2 << 20;
constexpr size_t kLeavesPerChunk = 256;

// A frame that is a file offset gets an address in a mapping of its whole file, which we make up
// in a part of the address space that no machine has.
constexpr RuntimeAddress kFirstStandIn = uint64_t{1} << 62;
constexpr uint64_t kStandInSize = uint64_t{1} << 36;

struct EventSurvey {
  uint64_t samples = 0;
  uint64_t least_period = ~uint64_t{0};
  uint64_t greatest_period = 0;
  bool has_call_chains = false;
  bool has_branches = false;

  void Add(const EventSurvey& other) {
    AddTo(samples, other.samples);
    least_period = std::min(least_period, other.least_period);
    greatest_period = std::max(greatest_period, other.greatest_period);
    has_call_chains |= other.has_call_chains;
    has_branches |= other.has_branches;
  }
};

// What the index needs from one chunk.
struct Survey {
  std::map<std::string_view, EventSurvey> events;
  std::vector<std::string_view> records;
  std::vector<LeafFrame> leaves;
  std::set<std::string_view> frame_files;
  std::string_view first_unknown;
  uint64_t unknown_lines = 0;

  void AddSample(const ScriptSample& sample) {
    events[sample.columns.event].Add({sample.repeats, sample.columns.period, sample.columns.period,
                                      !sample.frames.empty(), !sample.branches.empty()});
    for (const ScriptAddress& frame : sample.frames) {
      if (!frame.file.empty()) frame_files.insert(frame.file);
    }
    if (leaves.size() == kLeavesPerChunk) return;
    const auto leaf =
        std::ranges::find_if_not(sample.frames, IsKernelAddress, &ScriptAddress::value);
    if (leaf == sample.frames.end()) return;
    std::string_view branches = sample.branches;
    const RuntimeAddress target = TakeScriptBranch(branches).value_or(RawBranch{}).to;
    leaves.push_back({*leaf, IsKernelAddress(target) ? 0 : target});
  }

  void AddUnknown(std::string_view line) {
    if (unknown_lines++ == 0) first_unknown = line;
  }
};

RecordedEvent DescribeEvent(std::string_view name, const EventSurvey& survey, uint32_t number) {
  // The text has only names. These types make timers win, and join a hybrid CPU's events by name.
  const bool is_timer =
      name.starts_with("cycles") || name.starts_with("cpu-clock") || name.starts_with("task-clock");
  return {.name = std::string(name),
          .type = is_timer ? uint32_t{PERF_TYPE_SOFTWARE} : PERF_TYPE_MAX + number,
          .config = is_timer ? 0 : number,
          .frequency_mode = survey.least_period != survey.greatest_period,
          .has_call_chains = survey.has_call_chains,
          .has_branch_stacks = survey.has_branches,
          .samples = survey.samples};
}

// The words of `items` as RawSample wants them.
template <class Item>
std::string_view LittleEndianBytes(std::vector<Item>& items) {
  const std::span<char> bytes(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
  for (size_t at = 0; std::endian::native != std::endian::little && at < bytes.size(); at += 8) {
    std::ranges::reverse(bytes.subspan(at, 8));
  }
  return {bytes.data(), bytes.size()};
}

class PerfScript : public Recording {
 public:
  PerfScript(MappedFile file, int jobs, Diagnostics& diagnostics)
      : file_(std::move(file)),
        jobs_(jobs),
        diagnostics_(diagnostics),
        text_(LineReader(file_.bytes(), file_.path()).rest()),
        chunks_(text_.Chunks(kChunkSize)) {
    index_.path = file_.path();
    index_.timed = false;
    index_.is_text = true;
    index_.fingerprint = FingerprintOf(file_.bytes());
    Survey all = SurveyChunks();
    for (const auto& [name, survey] : all.events) {
      events_[name] = index_.events.size();
      index_.events.push_back(DescribeEvent(name, survey, index_.events.size()));
      AddTo(index_.samples, survey.samples);
    }
    for (const std::string_view record : all.records) AddRecord(record);
    frames_are_offsets_ = FramesAreFileOffsets(all.leaves, index_);
    if (frames_are_offsets_) MapFrameFiles(all.frame_files);
    if (!chunks_.empty() && chunks_[0].find(" DEFERRED CALLCHAIN") != std::string_view::npos) {
      index_.call_chain_defect =
          "its deferred call chains are printed apart from their samples; name the perf.data "
          "file, or run perf script without --no-merge-callchains";
    }
    if (all.unknown_lines > 0) {
      index_.defects.push_back(StrCat("ignored ", Plural(all.unknown_lines, "line"),
                                      " of an unknown form, from line ", LineOf(all.first_unknown),
                                      ": ", Quote(Trim(all.first_unknown))));
    }
  }

  void ForEachSample(const Visitor& visit) const override {
    ParallelFor(jobs_, chunks_.size(), [&](size_t i, int worker) {
      std::vector<RuntimeAddress> frames;
      std::vector<RawBranch> branches;
      text_.Visit(chunks_[i], {[&](const ScriptSample& sample) {
                    if (!ParseScriptBranches(sample.branches, branches)) return;
                    visit(ToRaw(sample, frames, branches), worker);
                  }});
      file_.Release(chunks_[i]);
      diagnostics_.Progress("counting", i, chunks_.size());
    });
  }

 private:
  Survey SurveyChunks() const {
    std::vector<Survey> surveys(chunks_.size());
    ParallelFor(jobs_, chunks_.size(), [&](size_t i, int) {
      Survey& survey = surveys[i];
      text_.Visit(chunks_[i], {[&](const ScriptSample& sample) { survey.AddSample(sample); },
                               [&](std::string_view record) { survey.records.push_back(record); },
                               [&](std::string_view line) { survey.AddUnknown(line); }});
      file_.Release(chunks_[i]);
      diagnostics_.Progress("indexing", i, chunks_.size());
    });
    Survey all;
    for (Survey& survey : surveys) {
      for (const auto& [name, event] : survey.events) all.events[name].Add(event);
      all.records.insert(all.records.end(), survey.records.begin(), survey.records.end());
      all.leaves.insert(all.leaves.end(), survey.leaves.begin(), survey.leaves.end());
      all.frame_files.merge(survey.frame_files);
      if (all.unknown_lines == 0) all.first_unknown = survey.first_unknown;
      all.unknown_lines += survey.unknown_lines;
    }
    return all;
  }

  uint64_t PositionOf(const char* text) const { return text - file_.bytes().data(); }

  size_t LineOf(std::string_view line) const {
    return 1 + std::ranges::count(file_.bytes().substr(0, PositionOf(line.data())), '\n');
  }

  void AddRecord(std::string_view text) {
    std::optional<ScriptRecord> record = ParseScriptRecord(text);
    if (!record) {
      // A file that was cut off loses nothing but its last line.
      if (PositionOf(text.data()) + text.size() == file_.bytes().size()) return;
      Fail(index_.path, ':', LineOf(text), ": cannot read the record ", Quote(text),
           "; run perf script again, or name the perf.data file");
    }
    AddTo(index_.lost_records, record->lost);
    if (record->pid >= kUnknownPid && !record->object.in_kernel) return;
    if (record->pid != kKernelPid) process_of_task_[record->thread] = record->pid;
    if (!record->change) return;
    ProcessChange& change = index_.changes.emplace_back(*record->change);
    change.time = PositionOf(text.data());
    if (change.kind != ProcessChange::Kind::kMap) return;
    change.object = index_.Intern(std::move(record->object));
    if (change.pid != kKernelPid) process_of_task_[change.pid] = change.pid;
  }

  void MapFrameFiles(const std::set<std::string_view>& files) {
    if (files.empty()) {
      const std::string cause =
          "its call chains are printed as file offsets, and do not say of which files; name the "
          "perf.data file, or add dso to perf script's -F";
      if (std::ranges::none_of(index_.events, &RecordedEvent::has_branch_stacks)) {
        Fail(index_.path, ": ", cause);
      }
      index_.call_chain_defect = cause;
      index_.call_chain_defect += ", or use its branches alone with --ignore_stack_samples";
    }
    std::map<std::string, uint32_t, std::less<>> objects;
    for (size_t i = 0; i < index_.objects.size(); ++i) objects.emplace(index_.objects[i].path, i);
    std::vector<ProcessChange> stand_ins;
    for (const std::string_view path : files) {
      if (path.starts_with('[') || IsAnonymous(path) || IsModuleFile(path)) continue;
      const auto known = objects.find(path);
      const RuntimeAddress start = kFirstStandIn + stand_ins.size() * kStandInSize;
      stand_ins.push_back(
          {.pid = kKernelPid,
           .object = known != objects.end() ? known->second : index_.Intern({std::string(path)}),
           .start = start,
           .length = kStandInSize});
      stand_in_of_file_[path] = start;
    }
    index_.changes.insert(index_.changes.begin(), stand_ins.begin(), stand_ins.end());
  }

  RuntimeAddress AddressOf(const ScriptAddress& frame) const {
    if (!frames_are_offsets_ || frame.value >= kStandInSize) return frame.value;
    const auto stand_in = stand_in_of_file_.find(frame.file);
    return stand_in == stand_in_of_file_.end() ? 0 : stand_in->second + frame.value;
  }

  RawSample ToRaw(const ScriptSample& sample, std::vector<RuntimeAddress>& frames,
                  std::vector<RawBranch>& branches) const {
    frames.clear();
    for (const ScriptAddress& frame : sample.frames) frames.push_back(AddressOf(frame));
    const auto process = process_of_task_.find(sample.columns.task);
    RawSample raw{.event = events_.at(sample.columns.event),
                  .pid = process == process_of_task_.end() ? kUnknownPid : process->second,
                  .time = PositionOf(sample.position),
                  .ip = sample.frames.empty() ? sample.ip : AddressOf(sample.frames[0]),
                  .period = sample.columns.period,
                  .repeats = sample.repeats,
                  .call_chain = LittleEndianBytes(frames),
                  .branches = LittleEndianBytes(branches)};
    if (raw.ip == 0 && !branches.empty()) raw.ip = raw.branch(0).to;
    return raw;
  }

  MappedFile file_;
  int jobs_;
  Diagnostics& diagnostics_;
  ScriptText text_;
  std::vector<std::string_view> chunks_;
  std::map<std::string_view, uint32_t> events_;
  std::unordered_map<uint32_t, uint32_t> process_of_task_;
  bool frames_are_offsets_ = false;
  std::unordered_map<std::string_view, RuntimeAddress> stand_in_of_file_;
};

}  // namespace

bool LooksLikePerfScript(std::string_view bytes) {
  constexpr size_t kExamined = 256 << 10;
  const std::string_view start = bytes.substr(0, kExamined);
  if (start.find('\0') != std::string_view::npos) return false;
  // Words such as "face" are addresses too, so plain samples must outnumber unknown lines.
  bool certain = false;
  int64_t lead = 0;
  const std::string_view text = LineReader(start, "").rest();
  ScriptText(text).Visit(text, {[&](const ScriptSample& sample) {
                                  certain |= !sample.branches.empty();
                                  ++lead;
                                },
                                [&](std::string_view record) {
                                  const auto parsed = ParseScriptRecord(record);
                                  certain |= parsed && parsed->pid != kUnknownPid;
                                },
                                [&](std::string_view) { --lead; }});
  return certain || lead > 0;
}

std::unique_ptr<Recording> OpenPerfScript(MappedFile file, int jobs, Diagnostics& diagnostics) {
  return std::make_unique<PerfScript>(std::move(file), jobs, diagnostics);
}

}  // namespace fdo
