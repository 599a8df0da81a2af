// Detection, the readers of sample profiles, and everything that then takes a profile.

#include <cstdlib>

#include "formats/llvm_instrumented_layout.h"
#include "formats/llvm_sample_reader.h"
#include "fuzz/fuzz_input.h"
#include "model/overlap.h"
#include "model/trim.h"
#include "profile_reader.h"
#include "report/profile_report.h"

namespace fdo {

void FuzzOne(std::string_view bytes) {
  // Of instrumented profiles we read only the layout; LLVM reads the rest.
  if (LooksLikeIndexedCounters(bytes)) return CheckIndexedCounters(bytes, "fuzz");
  const FuzzFile input(bytes);
  MappedFile file(input.path());
  const ProfileFormat format = FormatOf(file);
  if (!HoldsSourceProfile(format) && format != ProfileFormat::kFdata) return;

  Diagnostics diagnostics;
  ProfileView view = ReadProfileFile(std::move(file), diagnostics).view;
  ProfileReport report = ReportProfile(view);
  report.details = FindFunctions(view.profile, [](const std::string&) { return true; });
  WriteProfileReportText(report, 0, /*demangle=*/false, [](std::string_view) {});
  if (format == ProfileFormat::kLlvmSample) {
    const std::string written =
        SerializeLlvmProfile(view.profile, {LlvmFormat::kExtBinary}, diagnostics);
    SourceProfile again;
    AddLlvmProfile(written, "written", 1, again);
  }
  LimitInlineDepth(view.profile, 1);
  LimitInlineesPerLocation(view.profile, 1);
  if (CompareProfiles(view, view, false, diagnostics).function_overlap < 0.99) std::abort();
}

}  // namespace fdo
