#include "perf/recording_counter.h"

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "perf/address_spaces.h"
#include "perf/census.h"
#include "perf/event_choice.h"
#include "perf/kernel_checks.h"
#include "perf/sample_translator.h"
#include "samples/no_samples.h"

namespace fdo {
namespace {

EventChoice ChooseAndExplain(const RecordingIndex& index, const CodeSpace& code,
                             const ReadOptions& options, Diagnostics& diagnostics) {
  const bool wants_other_samples = !options.event.empty() || options.use_branches == false;
  const bool has_branches = std::ranges::any_of(index.events, [](const RecordedEvent& event) {
    return event.has_branch_stacks && event.samples > 0;
  });
  if (index.undecoded_trace != TraceKind::kNone && !has_branches &&
      (!wants_other_samples || index.samples == 0)) {
    Fail(index.path, ": ", UndecodedTraceAdvice(index));
  }
  EventChoice choice = ChooseEvent(index, options.event, code.IsKernelCode(0));
  if (!choice.passed_over.empty() && options.event.empty()) {
    diagnostics.Note("using the event ", choice.event.name, " and not ",
                     Join(choice.passed_over, ", "), "; --event chooses");
  }
  if (choice.event.branches_are_filtered && options.use_branches != false) {
    const std::string cause =
        StrCat(index.path,
               ": its branch stacks are filtered or in call-stack mode, so they give no ranges");
    if (options.use_branches) Fail(cause, "; record with -b or -j any, or leave out --use_lbr");
    diagnostics.Warn(
        cause, "; falling back to plain samples. Record with -b or -j any for a better profile");
  }
  return choice;
}

void CheckMatch(const RecordingIndex& index, const Binary& binary, const BinaryMatch& match,
                bool has_samples, Diagnostics& diagnostics) {
  if (match.other_build != nullptr) {
    const std::string ids = StrCat(binary.path(), " has build id ", binary.elf().build_id(),
                                   ", but ", index.path, " recorded ", match.other_build->path,
                                   " with build id ", Join(match.other_build->build_ids, " and "));
    if (!has_samples) {
      FailWithoutSamples(ids,
                         ": the binary was rebuilt since; use the one that ran or record again "
                         "(--ignore_build_id overrides)");
    }
    diagnostics.Warn(ids, " too; only the samples of the matching build were used");
  }
  if (!match.by_build_id && match.paths.size() > 1) {
    diagnostics.Warn(index.path, ": with no build ids to go by, took all of ",
                     Join(match.paths, ", "), " to be ", binary.path(),
                     "; if they differ, choose with --pid");
  }
}

struct alignas(64) Worker {
  SampleTranslator translator;
  std::unique_ptr<SampleCounter> counter;
  SampleTally tally;
};

class CountingPass {
 public:
  CountingPass(const RecordingIndex& index, const EventChoice& choice, const ReadOptions& options)
      : choice_(choice),
        pids_(options.pids),
        mappings_choose_process_(index.is_text),
        uses_branches_(choice.gives_ranges() && options.use_branches != false) {}

  void Visit(const RawSample& raw, Worker& worker) const {
    SampleTally& tally = worker.tally;
    AddTo(tally.read, raw.repeats);
    if (!choice_.chosen[raw.event]) return AddTo(tally.other_events, raw.repeats);
    if (!pids_.empty() && std::ranges::find(pids_, raw.pid) == pids_.end() &&
        (raw.pid != kUnknownPid || !mappings_choose_process_)) {
      return AddTo(tally.other_processes, raw.repeats);
    }
    if (!worker.translator.Enter(raw)) return;

    Sample sample{.time = raw.time};
    sample.ip = worker.translator.Translate(raw.ip);
    // A branch stack is a stretch of the run whenever it was taken, so its period does not matter.
    sample.ip_weight =
        SaturatingMultiply(raw.repeats, choice_.event.frequency_mode ? raw.period : 1);
    sample.branch_weight = raw.repeats;
    if (uses_branches_) sample.branches = worker.translator.TranslateBranches(raw);
    if (worker.counter->needs_call_chains())
      sample.call_chain = worker.translator.TranslateCallChain(raw);
    if (IsInside(sample.ip)) AddTo(tally.with_hit, raw.repeats);
    if (worker.counter->Add(sample)) AddTo(tally.with_branches, raw.repeats);
  }

 private:
  const EventChoice& choice_;
  const std::vector<uint32_t>& pids_;
  bool mappings_choose_process_;
  bool uses_branches_;
};

// Adds the workers' counts pairwise, so that many cores leave no long serial merge.
std::vector<SampleCounts> FinishAndMerge(std::vector<Worker>& workers, int jobs) {
  std::vector<std::vector<SampleCounts>> parts(workers.size());
  ParallelFor(jobs, workers.size(), [&](size_t i, int) {
    parts[i] = workers[i].counter->Finish();
    workers[i].counter.reset();
  });
  for (size_t step = 1; step < parts.size(); step *= 2) {
    ParallelFor(jobs, (parts.size() + step - 1) / (2 * step), [&](size_t pair, int) {
      std::vector<SampleCounts>& sum = parts[2 * step * pair];
      const std::vector<SampleCounts> other = std::move(parts[2 * step * pair + step]);
      for (size_t binary = 0; binary < sum.size(); ++binary) sum[binary].Merge(other[binary]);
    });
  }
  return std::move(parts[0]);
}

}  // namespace

CountedRecording CountRecording(const Recording& recording, const CodeSpace& code,
                                const ReadOptions& options, const CounterFactory& make_counter,
                                Diagnostics& diagnostics) {
  const RecordingIndex& index = recording.index();
  for (const std::string& defect : index.defects) diagnostics.Warn(index.path, ": ", defect);
  const EventChoice choice = ChooseAndExplain(index, code, options, diagnostics);
  const BinaryMatches matches = MatchBinaries(index, code, options);
  const AddressSpaces spaces(index, matches, code, options.pids);
  if (spaces.assumes_link_addresses()) {
    diagnostics.Warn(index.path, ": has no mapping of ", code.binaries()[0].path(),
                     ", so it is taken to have run at its link-time addresses; run perf script "
                     "with --show-mmap-events, or give its name there with --profiled_binary_name");
  }
  diagnostics.EndPhase("index the recording");

  std::vector<Worker> workers;
  workers.reserve(options.jobs);
  for (int i = 0; i < options.jobs; ++i)
    workers.push_back({SampleTranslator(spaces), make_counter(code), {}});
  if (!index.call_chain_defect.empty() &&
      (workers[0].counter->needs_call_chains() || options.use_branches == false)) {
    Fail(index.path, ": ", index.call_chain_defect);
  }
  const CountingPass pass(index, choice, options);
  recording.ForEachSample(
      [&](const RawSample& raw, int worker) { pass.Visit(raw, workers[worker]); });
  diagnostics.EndPhase("count samples");

  CountedRecording result{
      FinishAndMerge(workers, options.jobs), {}, choice.event.name, choice.event.frequency_mode};
  for (const Worker& worker : workers) result.tally.Add(worker.tally);
  result.tally.unreadable = index.samples - result.tally.read;
  result.tally.read = index.samples;
  // Newer kernels report the same loss in both ways.
  result.tally.lost = std::max(index.lost_records, index.lost_samples);
  for (size_t i = 0; i < result.counts.size(); ++i) {
    const Binary& binary = code.binaries()[i];
    CheckMatch(index, binary, matches.binaries[i], !result.counts[i].empty(), diagnostics);
    if (!options.ignore_build_id) CheckModuleRelease(index, binary.elf(), matches.binaries[i]);
  }
  diagnostics.EndPhase("sort counts");
  return result;
}

std::string ExplainNoSamples(const Recording& recording, const CodeSpace& code,
                             const ReadOptions& options) {
  constexpr size_t kListed = 8;
  const RecordingIndex& index = recording.index();
  std::vector<std::string> names;
  for (const Binary& binary : code.binaries()) names.push_back(binary.path());
  const BinaryMatches matches = MatchBinaries(index, code, options);
  const bool ran = std::ranges::any_of(
      matches.binaries, [](const BinaryMatch& match) { return !match.paths.empty(); });
  std::string text = StrCat(index.path, ": has no samples in ", Join(names, " or "), "; ");
  if (index.is_text && index.objects.empty()) {
    return text + "it has no mappings, so run perf script with --show-mmap-events";
  }
  const std::string kernel_cause = code.IsKernelCode(0) ? WhyNoKernelSamples(index) : "";
  if (!kernel_cause.empty()) return text + kernel_cause;
  if (!options.pids.empty()) text += "check --pid, or ";
  text += ran ? "it ran, so record a longer run, sample more often, or name one of the files that "
                "got samples:"
              : "name one of the files that got samples, or give the name that the binary ran "
                "under with --profiled_binary_name:";
  const Census census = TakeCensus(recording, options.jobs);
  for (size_t i = 0; i < std::min(census.files.size(), kListed); ++i) {
    const SampledFile& file = census.files[i];
    StrAppend(text, "\n  ", Percent(file.samples, census.readable_samples), ' ',
              Printable(file.path), file.build_id.empty() ? "" : ", build id ", file.build_id);
  }
  if (census.files.size() > kListed)
    StrAppend(text, "\n  and ", census.files.size() - kListed, " more");
  return text;
}

}  // namespace fdo
