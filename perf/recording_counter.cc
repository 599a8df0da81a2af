#include "perf/recording_counter.h"

#include <algorithm>

#include "base/error.h"
#include "perf/census.h"
#include "perf/counting_pass.h"
#include "perf/event_choice.h"
#include "perf/kernel_checks.h"
#include "perf/spe_counter.h"
#include "samples/no_samples.h"

namespace fdo {
namespace {

EventChoice ChooseAndExplain(const RecordingIndex& index, const CodeSpace& code,
                             const ReadOptions& options, Diagnostics& diagnostics) {
  const bool wants_other_samples = !options.event.empty() || options.use_branches == false;
  const bool has_branches = std::ranges::any_of(index.events, [](const RecordedEvent& event) {
    return event.has_branch_stacks && event.samples > 0;
  });
  if (index.undecoded_trace != TraceKind::kNone && index.undecoded_trace != TraceKind::kArmSpe &&
      !has_branches && (!wants_other_samples || index.samples == 0)) {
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

void CheckMatches(const RecordingIndex& index, const CodeSpace& code, const BinaryMatches& matches,
                  const CountedRecording& result, const ReadOptions& options,
                  Diagnostics& diagnostics) {
  for (size_t i = 0; i < result.counts.size(); ++i) {
    const Binary& binary = code.binaries()[i];
    CheckMatch(index, binary, matches.binaries[i], !result.counts[i].empty(), diagnostics);
    if (!options.ignore_build_id) CheckModuleRelease(index, binary.elf(), matches.binaries[i]);
  }
}

}  // namespace

RecordingCounter::RecordingCounter(const CodeSpace& code, const ReadOptions& options,
                                   const CounterFactory& make_counter, Diagnostics& diagnostics)
    : code_(code), options_(options), make_counter_(make_counter), diagnostics_(diagnostics) {}

RecordingCounter::~RecordingCounter() = default;

Recording::Visitor RecordingCounter::Preview(const RecordingIndex& beginning) {
  try {
    EventChoice choice = ChooseEvent(beginning, options_.event, code_.IsKernelCode(0));
    // Such a chain needs the whole index.
    if (std::ranges::any_of(beginning.events, &RecordedEvent::defers_call_chains)) return nullptr;
    early_ = std::make_unique<CountingPass>(beginning, std::move(choice),
                                            MatchBinaries(beginning, code_, options_), code_,
                                            options_, make_counter_);
    return early_->visitor();
  } catch (const Error&) {
    return nullptr;  // Only the whole index can say whether something is wrong.
  }
}

CountedRecording RecordingCounter::Count(const Recording& recording) {
  const RecordingIndex& index = recording.index();
  for (const std::string& defect : index.defects) diagnostics_.Warn(index.path, ": ", defect);
  if (const SpeRecording* trace = ChooseSpeTrace(recording, options_)) {
    const BinaryMatches matches = MatchBinaries(index, code_, options_);
    CountedRecording result = CountSpeTrace(*trace, matches, code_, options_, diagnostics_);
    CheckMatches(index, code_, matches, result, options_, diagnostics_);
    return result;
  }
  const EventChoice choice = ChooseAndExplain(index, code_, options_, diagnostics_);
  const BinaryMatches matches = MatchBinaries(index, code_, options_);
  auto pass =
      std::make_unique<CountingPass>(index, choice, matches, code_, options_, make_counter_);
  if (pass->spaces().assumes_link_addresses()) {
    diagnostics_.Warn(
        index.path, ": has no mapping of ", code_.binaries()[0].path(),
        ", so it is taken to have run at its link-time addresses; run perf script "
        "with --show-mmap-events, or give its name there with --profiled_binary_name");
  }
  diagnostics_.EndPhase("index the recording");

  if (!index.call_chain_defect.empty() &&
      (pass->needs_call_chains() || options_.use_branches == false)) {
    Fail(index.path, ": ", index.call_chain_defect);
  }
  std::unique_ptr<CountingPass> early = std::move(early_);
  if (early != nullptr && recording.was_previewed() && early->AgreesWith(*pass)) {
    pass = std::move(early);
  } else {
    early.reset();
    recording.ForEachSample(pass->visitor());
  }
  diagnostics_.EndPhase("count samples");

  CountedRecording result{{}, {}, choice.event.name, pass->Weights()};
  result.counts = pass->Finish(result.tally);
  result.tally.unreadable = index.samples - result.tally.read;
  result.tally.read = index.samples;
  // Newer kernels report the same loss in both ways.
  result.tally.lost = std::max(index.lost_records, index.lost_samples);
  RecountIfDecodedSpe(recording, choice, pass->spaces(), code_, options_, result);
  CheckMatches(index, code_, matches, result, options_, diagnostics_);
  diagnostics_.EndPhase("sort counts");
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
  const SpeRecording* trace = ChooseSpeTrace(recording, options);
  const Census census = TakeCensus(trace != nullptr ? *trace : recording, options.jobs);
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
