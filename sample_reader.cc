#include "sample_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/line_reader.h"
#include "code/kernel_patches.h"
#include "code/operation_flow.h"
#include "perf/open_recording.h"
#include "samples/no_samples.h"

namespace fdo {
namespace {

template <class Entry>
Count SumOf(const std::vector<Entry>& entries) {
  Count sum = 0;
  for (const Entry& entry : entries) AddTo(sum, entry.count);
  return sum;
}

// Of the count in a text file, or in what is left of it.
Count MassOf(const SampleCounts& counts) {
  return SaturatingAdd(SumOf(counts.ranges), SumOf(counts.hits));
}

size_t BinaryOfText(const TextSamples& text, const std::string& path,
                    std::span<const Binary> binaries, bool ignore_build_id) {
  for (size_t i = 0; i < binaries.size(); ++i) {
    if (SameBuildId(text.build_id, binaries[i].elf().build_id())) return i;
  }
  if (binaries.size() > 1) {
    Fail(path,
         ": holds samples of one binary, and its build id does not say which of these; "
         "convert it with that --binary alone");
  }
  if (!text.build_id.empty() && !ignore_build_id) {
    const std::string& id = binaries[0].elf().build_id();
    Fail(binaries[0].path(), " has ", id.empty() ? "no build id" : "build id " + id, ", but ", path,
         " holds samples of build id ", text.build_id,
         "; samples of different builds cannot mix, so use the binary that ran "
         "(--ignore_build_id overrides)");
  }
  return 0;
}

}  // namespace

SampleReader::SampleReader(std::span<const Binary> binaries, ReadOptions options,
                           Diagnostics& diagnostics, CounterFactory make_counter)
    : code_(binaries),
      options_(std::move(options)),
      diagnostics_(diagnostics),
      make_counter_(std::move(make_counter)) {}

void SampleReader::ReadAll() {
  for (const std::string& path : ListRecordings(options_.paths, diagnostics_)) Read(path);
}

void SampleReader::Read(const std::string& path) {
  MappedFile file(path);
  const std::string name = file.path();
  SampleSources sources;
  CountedRecording input;
  const auto has_no_samples = [&] {
    return std::ranges::all_of(input.counts, &SampleCounts::empty);
  };
  if (LooksLikeTextSamples(file.bytes())) {
    input = CountText(file, sources);
    ++text_files_;
    if (has_no_samples()) {
      why_no_samples_ = StrCat(name, ": has no samples in the code of ", code_.binaries()[0].path(),
                               "; check the binary, and that the addresses are file offsets");
    }
  } else {
    RecordingCounter counter(code_, options_, make_counter_, diagnostics_);
    const auto recording = OpenRecording(std::move(file), options_.jobs, diagnostics_,
                                         std::bind_front(&RecordingCounter::Preview, &counter));
    sources.insert(recording->index().fingerprint);
    if (IsRepeat(name, sources)) return;
    input = counter.Count(*recording);
    if (has_no_samples() && why_no_samples_.empty()) {
      why_no_samples_ = ExplainNoSamples(*recording, code_, options_);
    }
  }
  if (IsRepeat(name, sources)) return;
  sources_.merge(sources);
  tally_.Add(input.tally);
  if (has_no_samples()) {
    without_samples_.push_back(name);
  } else {
    Add(name, std::move(input));
  }
}

CountedRecording SampleReader::CountText(const MappedFile& file, SampleSources& sources) const {
  const TextSamples text = ParseTextSamples(file.bytes(), file.path());
  WarnIfLastNumberIsOpen(file.bytes(), file.path(), diagnostics_);
  if (!options_.pids.empty() || !options_.event.empty()) {
    diagnostics_.Warn(
        file.path(),
        ": text samples know no processes or events, so --pid and --event do not filter them");
  }
  sources = text.sources;
  if (sources.empty()) sources.insert(FingerprintOf(file.bytes()));
  CountedRecording input;
  input.counts.resize(code_.binaries().size());
  input.weights = text.weights;
  const size_t binary = BinaryOfText(text, file.path(), code_.binaries(), options_.ignore_build_id);
  SampleCounts& counts = input.counts[binary];
  counts = ResolveTextSamples(text, code_.binaries()[binary].elf());
  const Count outside = MassOf(text.counts) - MassOf(counts);
  if (outside > MassOf(text.counts) / 10) {
    diagnostics_.Warn(file.path(), ": ", Percent(outside, MassOf(text.counts)),
                      " of its counts are outside the binary's code and were dropped; its "
                      "addresses must be file offsets");
  }
  if (options_.use_branches == false) counts = {{}, {}, std::move(counts.hits)};
  if (options_.use_branches == false && counts.empty() && text.counts.has_branches()) {
    Fail(file.path(), ": holds no plain samples; leave out --use_lbr=false");
  }
  return input;
}

bool SampleReader::IsRepeat(const std::string& path, const SampleSources& sources) const {
  if (!options_.each_recording_once) return false;
  const size_t known =
      std::ranges::count_if(sources, [&](uint64_t id) { return sources_.contains(id); });
  if (known > 0 && known < sources.size()) {
    Fail(path, ": shares ", known, " of its ", sources.size(),
         " recordings with earlier inputs, so adding it would count those twice; merge again from "
         "files that do not overlap");
  }
  if (known > 0) diagnostics_.Note(path, ": was added before; skipped");
  return known > 0;
}

void SampleReader::Add(const std::string& path, CountedRecording input) {
  const bool has_branches = std::ranges::any_of(input.counts, &SampleCounts::has_branches) ||
                            !std::ranges::all_of(input.operations, &OperationCounts::empty);
  if (!has_branches && options_.use_branches == true) {
    Fail(path,
         ": has no branch stacks in the binary; record with 'perf record -b' or "
         "record_branches, or leave out --use_lbr to use its plain samples");
  }
  std::string& first = has_branches ? first_with_branches_ : first_without_branches_;
  if (first.empty()) first = path;
  if (!first_with_branches_.empty() && !first_without_branches_.empty()) {
    Fail(first_with_branches_, " has branch stacks but ", first_without_branches_,
         " has only plain samples, and the two cannot be added; convert them apart, or take plain "
         "samples from both with --use_lbr=false");
  }
  if (!input.event.empty()) {
    // The name becomes one word of a profile's header line.
    std::string event = Printable(input.event.substr(0, input.event.find(':')));
    std::ranges::replace(event, ' ', '_');
    events_.insert(std::move(event));
  }
  std::vector<SampleCounts> hits(input.counts.size());
  for (size_t i = 0; i < hits.size(); ++i) hits[i].hits = std::exchange(input.counts[i].hits, {});
  branches_.Add({std::move(input.counts), input.weights.branches});
  hits_.Add({std::move(hits), input.weights.hits});
  operations_.Add({std::move(input.operations), input.weights.hits});
}

std::vector<SampleCounts> SampleReader::Finish() {
  Sums sums = TakeSums();
  sums.branches.Rescale();
  sums.hits.Rescale();
  return std::move(sums).Join();
}

std::vector<SampleCounts> SampleReader::Finish(SampleWeights& weights) {
  Sums sums = TakeSums();
  weights = {sums.branches.weight, sums.hits.weight};
  return std::move(sums).Join();
}

std::vector<SampleCounts> SampleReader::Sums::Join() && {
  for (size_t i = 0; i < hits.counts.size(); ++i) {
    branches.counts[i].hits = std::move(hits.counts[i].hits);
  }
  return std::move(branches.counts);
}

SampleReader::Sums SampleReader::TakeSums() {
  const bool uses_branches = !first_with_branches_.empty();
  if (!uses_branches && first_without_branches_.empty()) FailWithoutSamples(why_no_samples_);
  if (text_files_ > 0) diagnostics_.Note("read ", Plural(text_files_, "text sample file"));
  if (tally_.read > 0) ReportTally(tally_, uses_branches, diagnostics_);
  std::vector<std::string> units = (uses_branches ? branches_ : hits_).units();
  for (const std::string& unit : operations_.units()) {
    if (std::ranges::count(units, unit) == 0) units.push_back(unit);
  }
  if (units.size() > 1) {
    diagnostics_.Warn("the inputs' periods have different units (", Join(units, ", "),
                      "), so each kind weighs as its number of samples and not as its work; record "
                      "all alike, or convert them apart and give profile_merger weights");
  }
  Sums sums{branches_.Take(), hits_.Take()};
  Weighted<OperationCounts> operations = operations_.Take();
  operations.Rescale();
  WarnOfWeakInput(sums, operations);
  for (size_t i = 0; i < code_.binaries().size(); ++i) {
    if (!code_.IsKernelCode(i)) continue;
    UndoKernelPatches(code_.binaries()[i], sums.branches.counts[i]);
    UndoKernelPatches(code_.binaries()[i], sums.hits.counts[i]);
  }
  branches_.Add(std::move(sums.branches));
  AddSolvedOperations(std::move(operations));
  sums.branches = branches_.Take();
  return sums;
}

void SampleReader::AddSolvedOperations(Weighted<OperationCounts> operations) {
  std::vector<SampleCounts> solved(operations.counts.size());
  for (size_t i = 0; i < solved.size(); ++i) {
    const OperationCounts own = std::move(operations.counts[i]);
    if (own.empty()) continue;
    const Binary& binary = code_.binaries()[i];
    const OperationFlow flow = SolveOperations(own, binary, options_.jobs);
    ReportOperationFit(flow, own, binary.path(), options_.ignore_build_id, diagnostics_);
    solved[i].Merge(flow.counts);
    diagnostics_.EndPhase("solve the flow");
  }
  branches_.Add({std::move(solved), operations.weight});
}

void SampleReader::WarnOfWeakInput(const Sums& sums,
                                   const Weighted<OperationCounts>& operations) const {
  if (!without_samples_.empty()) {
    diagnostics_.Warn("no samples of the binary in ", Join(without_samples_, ", "));
  }
  const bool uses_branches = !first_with_branches_.empty();
  const double scale = (uses_branches ? sums.branches : sums.hits).ScaleToSeen();
  double seen = 0;
  for (size_t i = 0; i < code_.binaries().size(); ++i) {
    const SampleCounts& stacks = sums.branches.counts[i];
    const std::vector<HitCount>& hits = sums.hits.counts[i].hits;
    if (stacks.empty() && hits.empty()) {
      diagnostics_.Warn("no samples in ", code_.binaries()[i].path());
    }
    seen += scale *
            (uses_branches ? std::max(SumOf(stacks.branches), SumOf(stacks.ranges)) : SumOf(hits));
    seen += operations.counts[i].branches;
  }
  if (!uses_branches && text_files_ == 0) seen = tally_.with_hit;
  if (seen < (uses_branches ? kFewBranches : kFewPlainSamples)) {
    diagnostics_.Warn("too few samples for a good profile (only ", static_cast<Count>(seen),
                      uses_branches ? " branches" : "",
                      " in the binary); record a longer run or sample more often");
  }
}

std::vector<SampleCounts> ReadSamples(std::span<const Binary> binaries, const ReadOptions& options,
                                      Diagnostics& diagnostics,
                                      const CounterFactory& make_counter) {
  SampleReader reader(binaries, options, diagnostics, make_counter);
  reader.ReadAll();
  std::vector<SampleCounts> counts = reader.Finish();
  if (std::ranges::any_of(counts, &SampleCounts::has_branches)) {
    for (SampleCounts& binary : counts) binary.hits.clear();
  }
  return counts;
}

}  // namespace fdo
