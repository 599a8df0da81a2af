// What a recording holds, and whether it will make a good profile. It needs no binary.

#ifndef FDO_REPORT_RECORDING_REPORT_H_
#define FDO_REPORT_RECORDING_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "perf/census.h"
#include "perf/recording.h"
#include "perf/spe_recording.h"

namespace fdo {

struct RecordingReport {
  enum class Verdict : uint8_t { kGood, kWeak, kUnusable };

  const RecordingIndex& index;
  Census census;
  Verdict verdict = Verdict::kGood;
  std::vector<std::string> advice;  // Each is a cause and its cure.
  // Of the raw Arm SPE trace, if a converter would use one. The census is then of its records.
  std::optional<SpeTally> spe = {};
  uint32_t spe_event = 0;

  uint64_t samples() const { return index.samples + (spe ? spe->records : 0); }
  uint64_t SamplesOf(const RecordedEvent& event) const {
    return event.samples + (spe && &event == &index.events[spe_event] ? spe->records : 0);
  }
};

// `jobs` is what the recording was opened with. The report refers to the recording.
RecordingReport ReportRecording(const Recording& recording, int jobs);

std::string RecordingReportText(const RecordingReport& report);

// One object.
std::string RecordingReportJson(const RecordingReport& report);

}  // namespace fdo

#endif  // FDO_REPORT_RECORDING_REPORT_H_
