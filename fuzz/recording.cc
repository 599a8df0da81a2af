// perf.data, through indexing, address spaces and counting. The binary is this program.

#include "fuzz/fuzz_input.h"
#include "perf/open_recording.h"
#include "report/recording_report.h"
#include "sample_reader.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  static const auto& binaries = *new std::vector(OpenBinaries({.paths = {"/proc/self/exe"}}));
  const FuzzFile file(bytes);
  Diagnostics diagnostics;
  const auto recording = OpenRecording(MappedFile(file.path()), 1, diagnostics);
  const RecordingReport report = ReportRecording(*recording, 1);
  RecordingReportText(report);
  RecordingReportJson(report);
  ReadSamples(binaries,
              {.paths = {file.path()}, .profiled_binary_name = "app", .ignore_build_id = true},
              diagnostics);
}

}  // namespace fdo
