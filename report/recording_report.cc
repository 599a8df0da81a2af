#include "report/recording_report.h"

#include <algorithm>

#include "base/text.h"
#include "perf/event_choice.h"
#include "perf/spe_advice.h"
#include "perf/spe_counter.h"
#include "report/json_text.h"
#include "samples/sample_tally.h"

namespace fdo {
namespace {

using Verdict = RecordingReport::Verdict;

// Newer kernels report the same loss in both ways.
uint64_t LostOf(const RecordingIndex& index) {
  return std::max(index.lost_records, index.lost_samples);
}

void JudgeSpeTrace(RecordingReport& report, const SpeTally& tally) {
  std::vector<std::string>& advice = report.advice;
  advice = SpeWarnings(report.index.events[report.spe_event], tally);
  const bool unusable = report.census.readable_samples == 0;
  if (unusable || tally.branches < kFewBranches) {
    advice.push_back(StrCat("it has ", unusable ? "no usable SPE records" : "too few branches",
                            "; record a longer run with '", kSpeRecipe, '\''));
  }
  report.verdict = unusable ? Verdict::kUnusable : advice.empty() ? Verdict::kGood : Verdict::kWeak;
  advice.insert(advice.end(), report.index.defects.begin(), report.index.defects.end());
}

// Of a recording whose stacks are one entry deep.
bool IsDecodedSpe(const RecordingReport& report) {
  return report.index.architecture == "aarch64" ||
         report.census.samples_with_branches < report.census.readable_samples;
}

void Judge(RecordingReport& report) {
  const RecordingIndex& index = report.index;
  const auto note = [&](Verdict verdict, std::string advice) {
    report.verdict = std::max(report.verdict, verdict);
    report.advice.push_back(std::move(advice));
  };
  if (index.undecoded_trace != TraceKind::kNone && report.census.branch_entries == 0) {
    return note(Verdict::kUnusable, "it " + UndecodedTraceAdvice(index));
  }
  if (report.census.readable_samples == 0) {
    return note(Verdict::kUnusable, "it holds no samples; record a longer run");
  }
  const EventChoice choice = ChooseEvent(index, "", /*for_kernel=*/false);
  const bool gives_ranges =
      choice.gives_ranges() && (report.census.deepest_stack > 1 ||
                                (report.census.deepest_stack == 1 && IsDecodedSpe(report)));
  if (choice.event.branches_are_filtered) {
    note(Verdict::kWeak,
         "its branch stacks are filtered or in call-stack mode, so only plain samples can be "
         "used; record with -b or -j any");
  } else if (!gives_ranges) {
    note(Verdict::kWeak,
         "it has plain samples only, which give a rougher profile; record with perf record -b, "
         "or with record_branches where there is no branch hardware");
  }
  if (gives_ranges ? !HasEnoughBranches(report.census.branch_entries, choice.event.bursts)
                   : choice.event.samples < kFewPlainSamples) {
    note(Verdict::kWeak, "it has too few samples; record a longer run, or sample more often");
  }
  if (LostOf(index) > index.samples / 10) {
    note(Verdict::kWeak, "the kernel lost many samples; sample less often, or raise perf's -m");
  }
  if (report.census.files[0].path == "[unknown]") {
    note(Verdict::kWeak,
         "most samples are in no known file; start perf before the program, or raise its "
         "--proc-map-timeout");
  }
  for (const std::string& defect : index.defects) note(Verdict::kGood, defect);
}

std::string Describe(const RecordedEvent& event) {
  return StrCat(event.branches_are_filtered ? ", filtered branch stacks"
                : event.has_branch_stacks   ? ", branch stacks"
                                            : "",
                event.has_call_chains ? ", call chains" : "",
                event.frequency_mode ? ", frequency mode" : "");
}

double MeanDepth(const Census& census) {
  return static_cast<double>(census.branch_entries) /
         static_cast<double>(std::max<uint64_t>(census.samples_with_branches, 1));
}

}  // namespace

RecordingReport ReportRecording(const Recording& recording, int jobs) {
  if (const SpeRecording* trace = ChooseSpeTrace(recording, {})) {
    const SpeTally tally = trace->Decode([](const RawSample&, int) {});
    RecordingReport report{.index = trace->index(),
                           .census = TakeCensus(*trace, jobs),
                           .spe = tally,
                           .spe_event = trace->event()};
    JudgeSpeTrace(report, tally);
    return report;
  }
  RecordingReport report{recording.index(), TakeCensus(recording, jobs)};
  Judge(report);
  return report;
}

std::string RecordingReportText(const RecordingReport& report) {
  constexpr size_t kListedFiles = 20;
  const auto& [index, census, verdict, advice, spe, spe_event] = report;
  std::string out = StrCat(
      Printable(index.path), ": a recording of ", Plural(report.samples(), "sample"),
      index.architecture.empty() ? "" : " on ", Printable(index.architecture), "\n\nEvents:\n");
  for (const RecordedEvent& event : index.events) {
    StrAppend(out, "  ", Printable(event.name), ": ", Plural(report.SamplesOf(event), "sample"),
              Describe(event), '\n');
  }
  StrAppend(out, "\nBranch entries: ", census.branch_entries);
  if (census.branch_entries != 0) {
    StrAppend(out, " (mean depth ", Fixed(MeanDepth(census), 1), ", deepest ", census.deepest_stack,
              ')');
  }
  if (spe) {
    const std::string skipped = DescribeSkipped(*spe);
    StrAppend(out, "\nSPE: ", Plural(spe->records, "record"), "; branches: ", spe->branches,
              "; previous targets: ", spe->previous_targets, skipped.empty() ? "" : "; ", skipped);
  }
  StrAppend(out, "\nLost by the kernel: ", Plural(LostOf(index), "sample"), '\n');
  if (!census.files.empty()) out += "\nSampled files:\n";
  for (size_t i = 0; i < std::min(census.files.size(), kListedFiles); ++i) {
    const SampledFile& file = census.files[i];
    const std::string share = Percent(file.samples, census.readable_samples);
    StrAppend(out, std::string(8 - share.size(), ' '), share, "  ", Printable(file.path),
              file.build_id.empty() ? "" : "  build id ", file.build_id, '\n');
  }
  if (census.files.size() > kListedFiles) {
    StrAppend(out, "  and ", census.files.size() - kListedFiles, " more; --json lists all\n");
  }
  out += verdict == Verdict::kGood   ? "\nIt will make a good profile.\n"
         : verdict == Verdict::kWeak ? "\nIt will make a weak profile:\n"
                                     : "\nIt will make no profile:\n";
  for (const std::string& line : advice) StrAppend(out, "  ", line, '\n');
  return out;
}

std::string RecordingReportJson(const RecordingReport& report) {
  const RecordingIndex& index = report.index;
  const Census& census = report.census;
  return WriteJson(2, [&](llvm::json::OStream& json) {
    json.attribute("kind", "recording");
    json.attribute("file", JsonText(index.path));
    json.attribute("architecture", JsonText(index.architecture));
    json.attribute("samples", report.samples());
    json.attribute("branch_entries", census.branch_entries);
    json.attribute("samples_with_branches", census.samples_with_branches);
    json.attribute("branch_depth", census.deepest_stack);
    json.attribute("lost_samples", LostOf(index));
    if (const std::optional<SpeTally>& spe = report.spe) {
      json.attribute("spe",
                     llvm::json::Object{{"records", spe->records},
                                        {"branches", spe->branches},
                                        {"previous_targets", spe->previous_targets},
                                        {"not_retired", spe->not_retired},
                                        {"unplaced", spe->unplaced + spe->of_unknown_threads},
                                        {"cut_records", spe->cut_records},
                                        {"unknown_packets", spe->unknown_packets},
                                        {"truncated_buffers", spe->truncated_buffers}});
    }
    WriteObjects(json, "events", index.events, [&](const RecordedEvent& event) {
      json.attribute("name", JsonText(event.name));
      json.attribute("samples", report.SamplesOf(event));
      json.attribute("branch_stacks", event.has_branch_stacks);
      json.attribute("branches_filtered", event.branches_are_filtered);
      json.attribute("call_chains", event.has_call_chains);
      json.attribute("frequency_mode", event.frequency_mode);
    });
    WriteObjects(json, "files", census.files, [&](const SampledFile& file) {
      json.attribute("path", JsonText(file.path));
      json.attribute("build_id", file.build_id);
      json.attribute("samples", file.samples);
    });
    json.attribute("verdict", report.verdict == Verdict::kGood   ? "good"
                              : report.verdict == Verdict::kWeak ? "weak"
                                                                 : "unusable");
    json.attributeArray("advice", [&] {
      for (const std::string& line : report.advice) json.value(JsonText(line));
    });
  });
}

}  // namespace fdo
